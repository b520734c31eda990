"""The baseline of every screen benchmark: a Textual app with one input."""

from textual.app import App
from textual.widgets import Input


class Minimal(App):
    def compose(self):
        yield Input(placeholder="ready")


if __name__ == "__main__":
    Minimal().run()
