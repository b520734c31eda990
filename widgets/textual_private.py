"""Every private name of Textual and Rich that is in use, but for the terminal driver's.

They are why Textual's version is capped. `tests/drawing/test_textual_private.py` checks that each
still exists, since an override that is no longer called fails silently.
"""

from typing import Any, TypeVar

from rich.color import ColorSystem
from textual._context import active_message_pump
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

Result = TypeVar("Result")


class ErrorHandlingApp(App[Result], inherit_bindings=False):
    """An app that takes the errors which Textual would end on, with its own report."""

    def handle_error(self, error: Exception, source: MessagePump | None) -> None:
        raise NotImplementedError

    def _handle_exception(self, error: Exception) -> None:
        self.handle_error(error, active_message_pump.get(None))

    def end_at_once(self, result: Result) -> None:
        """Unlike `exit`, this needs no working message queue."""
        self._return_value, self._return_code = result, 1
        self._close_messages_no_wait()


def driver_of(app: App[Any]) -> Driver | None:
    """The only way to send a terminal bytes of one's own."""
    return app._driver


def use_colour_system(app: App[Any], system: ColorSystem) -> None:
    app.console._color_system = system


def add_filter(app: App[Any], line_filter: LineFilter) -> None:
    app._filters.append(line_filter)


def write_now(widget: Widget) -> None:
    """Write a refreshed widget to the terminal, which Textual would do some turns later."""
    widget.screen._dirty_widgets.add(widget)
    widget.screen._on_timer_update()


def lay_out_now(screen: Screen[Any]) -> None:
    for widget in screen.walk_children(Widget, with_self=True):
        widget._clear_arrangement_cache()
    screen._refresh_layout()


def strips_of(screen: Screen[Any]) -> list[Strip]:
    return screen._compositor.render_strips()
