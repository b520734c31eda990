"""Riichi mahjong: the MyMahjong API, a table to play it on, and a server of our own."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.mahjong import cli, describe, model, options, pane, stored, tour
    from console.shell.system_pane import check_contract

    check_contract(options, cli, model, stored, describe, tour, pane.Pane)
