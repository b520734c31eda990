"""Lays the tab out: the picture with its film below, and the buttons and the log beside it."""

from dataclasses import dataclass

from textual.strip import Strip

from console.grammar import capitalised
from console.mythril import protocol
from console.mythril.model import Job
from console.mythril.protocol import Command
from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.draft import Draft
from console.mythril.tab.game_commands import GameCommands
from console.mythril.tab.log_view import LogView
from console.mythril.tab.picture_commands import PictureCommands
from console.mythril.tab.picture_renderer import LatestOnly, ThumbnailRequest
from console.mythril.tab.picture_view import PictureView
from console.mythril.tab.screen_text import ScreenText
from console.mythril.tab.script_view import draw_draft, draw_run
from console.mythril.tab.text_view import draw_changes
from console.mythril.text.labels import changes
from console.mythril.window.gestures import warning_for
from widgets.canvas import Canvas
from widgets.charts import bar
from widgets.surface import Spans, Surface, wrap

SIDE_WIDTHS = (23, 44)
SIDE_NEEDS = 44
MIN_BUTTON_ROWS = 4
MIN_LOG_ROWS = 5
THUMBNAIL_ROWS = ((36, 4), (21, 2))
"""From this height of the pane, a thumbnail has so many rows."""
MIN_SLOT = 11


@dataclass
class Layout:
    host: MythrilHost
    canvas: Canvas
    state: ViewState
    game: GameCommands
    picture_commands: PictureCommands
    picture: PictureView
    thumbnails: LatestOnly[ThumbnailRequest, dict[int, list[Strip]]]
    log: LogView
    draft: Draft
    text: ScreenText

    def draw(self, surface: Surface) -> None:
        if self.log.wide:
            self._draw_log(surface)
            return
        rows = next((rows for least, rows in THUMBNAIL_ROWS if surface.height >= least), 0)
        film_height = rows + 2 if surface.height >= 10 else 1
        if surface.width < SIDE_NEEDS:
            main, side = surface.split_y(-max(surface.height // 3, 1))
        else:
            # The side gets what the picture cannot use, within bounds.
            spare = surface.width - 1 - (surface.height - film_height) * 10 // 3
            at_work = self.host.model.job or self.state.failure
            least = max(SIDE_WIDTHS[0], surface.width // 3 if at_work else 0)
            width = min(max(min(spare, SIDE_WIDTHS[1]), least), surface.width // 2)
            main, side = surface.split_x(-width, gap=1)
        self._draw_side(side)
        picture, film = main.split_y(-film_height)
        self._draw_picture(picture)
        rate = (f" ↻ {self.game.refresh_seconds:g} s" if self.game.refresh_seconds else "", "info")
        film.rule(0, [*self.picture.title(), rate], self.picture.readout())
        self._draw_film(film.view(0, 1), rows)

    def _draw_picture(self, surface: Surface) -> None:
        model = self.host.model
        if model.crashed and model.stderr and self.state.showing_latest:
            inner = surface.box([("The game crashed; its stderr ended", "bold bad")], style="bad")
            saved = self.state.crash_note if self.host.shared.mode == "live" else None
            note = wrap([saved], inner.width - 2) if saved else []
            lines = self._crash_lines(inner.width - 2, max(inner.height - len(note), 1))
            for y, line in enumerate([*lines, *note]):
                inner.line(y, line, "text", x=1)
        elif model.film:
            self.picture.draw(surface)
        elif self.host.shared.mode == "live" and self.host.phase == "connecting":
            surface.message(f"Starting {self.host.target or 'the sandbox'}…")
        else:
            last = model.log[-1] if model.log else None
            why = f": {last.text}" if last and last.kind in ("trouble", "refusal") else ""
            surface.message(f"No screenshot yet{why}.")

    def _crash_lines(self, width: int, height: int) -> list[Spans]:
        """The end of stderr, less its middle: a stack trace's message is at its start or end."""
        lines: list[Spans] = []
        for line in self.host.model.stderr:
            lines += [[(line, "muted")]] if line.startswith(" ") else wrap(line, width, "text")
        if len(lines) > height:
            lines[height // 2 : len(lines) - (height - 1) // 2] = [[("   ⋮", "muted")]]
        return lines

    def _draw_side(self, surface: Surface) -> None:
        state, job = self.state, self.host.model.job
        run = state.script_run if job or state.failure else None
        steps = [line.step for line in self.draft.lines]
        count = len(run.steps) if run else 0 if job else len(steps)
        share = 2 if run or state.keys_move == "script" else 3
        script_rows = min(count + 1, surface.height // share) if count else 0
        if run:
            rest = surface
        elif job:
            top, rest = surface.split_y(2)
            self._draw_job(top, job)
        else:
            spare = surface.height - script_rows
            room = max(spare - MIN_LOG_ROWS - 2 * bool(count), min(spare, MIN_BUTTON_ROWS))
            top, rest = surface.split_y(min(len(self.game.labels) + 1, room))
            self._draw_buttons(top)
        if script_rows > 1:
            script, rest = rest.split_y(script_rows)
            if run:
                draw_run(script, run, waiting=bool(job))
            else:
                draw_draft(script, steps, state.step if state.keys_move == "script" else None)
        self._draw_log(rest.view(0, self._draw_text_notes(rest)))

    def _draw_log(self, surface: Surface) -> None:
        self.log.draw(surface, self.host.model.log, picking=self.state.keys_move == "log")

    def _draw_text_notes(self, surface: Surface) -> int:
        """Say why there is no text, or what text has changed. Return how many rows that took."""
        text = self.text
        if text.on and text.problem:
            surface.rule(0, "No text")
            return surface.view(1, 1).paragraph(0, capitalised(text.problem), "muted") + 1
        before, after = text.known(self.state.against), text.known(self.state.shot)
        if not text.on or before is None or after is None:
            return 0
        return draw_changes(surface, changes(before, after), max(surface.height - 3, 3))

    def _draw_job(self, surface: Surface, job: Job) -> None:
        surface.rule(0, [(job.name, "bold info")], f"{job.done}/{job.total}" if job.total else "")
        share = min(max(job.done / job.total, 0), 1) if job.total else 0
        surface.line(1, bar(share, surface.width - 2, "info"), x=1)

    def _draw_buttons(self, surface: Surface) -> None:
        labels, active = self.game.labels, self.state.keys_move == "buttons"
        if surface.height > 1:
            surface.rule(0, [("Buttons", "bold text" if active else "bold muted")])

        def draw_row(row: Surface, index: int) -> None:
            label = labels[index]
            row.line(0, label, "text" if active else "muted", x=1)
            if label in protocol.TRAPS and warning_for(
                Command("CLICK_BUTTON", label), window=self.host.model.window
            ):
                row.line(0, "! asks", "warn", "right")

        body = surface.view(0, int(surface.height > 1))
        self.game.button_rows.draw(body, len(labels), draw_row)
        for y, index in enumerate(self.game.button_rows.visible(len(labels))):
            body.view(0, y, None, 1).on_click(f"click {labels[index]}")

    def _draw_film(self, surface: Surface, rows: int) -> None:
        film, current = self.host.model.film, self.state.shot
        if current is None or not surface.height:
            return
        area = (max(round(rows * 10 / 3), 1), rows)
        slot = max(area[0] + 2, MIN_SLOT) if rows > 2 else 14
        count = max(surface.width // slot, 1)
        first = max(min(film.index(current) - count // 2, len(film) - count), 0)
        shots = tuple(film[first : first + count])
        thumbnails = self.thumbnails.get((shots, area, self.canvas.only_256)) if rows else None
        for at, shot in enumerate(shots):
            place = surface.view(1 + at * slot, 0, slot - 1)
            place.paste(0, 0, (thumbnails or {}).get(shot.seq, ()))
            mark = "▸" * (shot is current) + "◆" * (shot.number == self.state.marked)
            style = "bold accent" if shot is current else "muted"
            place.line(rows, f"{mark}{shot.number} {shot.cause}", style)
            place.on_click(f"shot {shot.number}")
        surface.on_scroll(
            lambda step: self.picture_commands.step_film("later" if step > 0 else "earlier")
        )
