"""Mythril: a controller for the game, with scripts and agents."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.mythril import cli, describe, model, options, pane, stored, tour
    from console.shell.system_pane import check_contract

    check_contract(options, cli, model, stored, describe, tour, pane.Pane)
