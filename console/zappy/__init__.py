"""Zappy: play, watch, autopilot and a check for servers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.system_pane import check_contract
    from console.zappy import cli, describe, model, options, pane, tour

    check_contract(options, cli, model, describe, tour, pane.Pane)
