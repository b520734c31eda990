"""World of Warcraft playerbots, over the TCP port of mod-playerbots."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.playerbots import cli, describe, model, options, pane, stored, tour
    from console.shell.system_pane import check_contract

    check_contract(options, cli, model, stored, describe, tour, pane.Pane)
