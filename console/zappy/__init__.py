"""Zappy: play, watch, autopilot and a check for servers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.shell.system_pane import check_contract
    from console.zappy import cli, describe, model, options, pane, stored, tour

    check_contract(options, cli, model, stored, describe, tour, pane.Pane)
