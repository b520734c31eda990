"""Mythril: a controller for the game, with scripts and agents."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.mythril import cli, describe, model, options, pane, tour
    from console.system_pane import check_contract

    check_contract(options, cli, model, describe, tour, pane.Pane)
