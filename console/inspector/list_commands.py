"""Commands that move through the Wire list: the cursor, the tail and the filter."""

from console.errors import UsageError
from console.history.filter import DIRECTIONS, FIELDS, FLAGS, typed_filter
from console.history.source import Source
from console.inspector.list_state import ListState
from console.shell.commands import Candidates, command
from console.shell.pane import Host
from console.systems import SYSTEMS
from widgets.rows import MOVE_KEYS, Move

REPLY_REACH = 20_000


def complete_filter(source: Source, typed: str, flags: dict[str, str] = FLAGS) -> Candidates:
    done = typed[: typed.rfind(" ") + 1]
    if typed.startswith("!", len(done)):
        done += "!"
    values = {"system": SYSTEMS, "dir": DIRECTIONS, "link": source.link_stats.links}
    name, colon, _ = typed[len(done) :].partition(":")
    if colon:
        return [(f"{done}{name}:{value}", FIELDS[name]) for value in values.get(name, ())]
    terms = [*flags.items(), *((f"{name}:", about) for name, about in FIELDS.items())]
    return [(done + term, about) for term, about in terms]


class ListCommands:
    def __init__(self, host: Host, state: ListState) -> None:
        self._host, self._state = host, state

    @command("move", "Move the cursor; the end follows new frames", keys=MOVE_KEYS, view=True)
    def move(self, where: Move) -> None:
        rows = self._state.rows
        if self._state.view == "links":
            self._state.link_list.cursor = self._state.link_list.moved(
                where, len(self._host.shared.source.link_stats.links)
            )
        elif self._state.view == "detail":
            pages = {
                "up": -1,
                "down": 1,
                "page-up": -self._state.frame_list.page,
                "page-down": self._state.frame_list.page,
            }
            self._state.detail_top += pages.get(
                where, -self._state.detail_top if where == "top" else 2**30
            )
        elif (seq := self._state.selected) is not None:
            following = self._state.paused_on is None and not self._host.shared.past
            if following and where in ("up", "page-up") and rows.holds(self._state.drawn_on or -1):
                # Frames may have come since the person saw the list.
                seq = self._state.drawn_on or seq
            self._state.frame_list.cursor = rows.index_of(seq)
            self._state.select_row(self._state.frame_list.moved(where, len(rows)))

    @command("edit-filter", "Filter the frames", keys="/", footer="filter", view=True)
    def edit_filter(self) -> None:
        self._host.shell.open_prompt(f"filter {self._state.typed_filter}")

    @command(
        "filter",
        'Words, "a phrase", /regex/, !not, field:value',
        view=True,
        complete=lambda self, typed: complete_filter(self._host.shared.source, typed),
    )
    def filter_by(self, terms: str = "") -> None:
        self._state.typed_filter = typed_filter(terms).text
        self._state.view = "frames"
        self._state.refilter()

    @command(
        "open", "Show the frame alone, or the list again", keys="enter", footer="open", view=True
    )
    def open_row(self) -> None:
        links = list(self._host.shared.source.link_stats.links)
        if self._state.view == "links" and links:
            self.filter_by(f"link:{links[self._state.link_list.cursor]}")
        elif self._state.view == "frames":
            self._state.select(self._state.selected_frame().seq)
            self._state.view = "detail"
        else:
            self._state.view = "frames"

    @command("pair", "Jump between a request and its reply", keys="r", footer="reply", view=True)
    def pair(self) -> None:
        source, seq = self._host.shared.source, self._state.selected_frame().seq
        later = range(seq + 1, min(seq + REPLY_REACH, source.end))
        other = source.request_of(seq)
        if other is None:
            other = next((each for each in later if source.request_of(each) == seq), None)
        if other is None:
            raise UsageError("This frame has no request or reply here.")
        if not self._state.rows.holds(other):
            self._state.typed_filter, self._state.hide_routine = "", False
            self._state.refilter()
            self._host.show_notice("The filter hid the other frame, so it is cleared.")
        self._state.select(other)

    @command(
        "hide-routine", "Hide or show heartbeats and polling", keys="h", footer="polls", view=True
    )
    def toggle_routine(self) -> None:
        self._state.hide_routine = not self._state.hide_routine
        self._state.refilter()

    @command(
        "links", "Show each link's figures, or the frames", keys="s", footer="links", view=True
    )
    def toggle_links(self) -> None:
        self._state.view = "frames" if self._state.view == "links" else "links"

    @command("scroll", "Scroll the frame's detail by lines", keys={"J": "3", "K": "-3"}, view=True)
    def scroll_detail(self, lines: int) -> None:
        self._state.detail_top += lines

    @command("back", "Stop a search, clear the filter, or follow again", keys="escape", view=True)
    def back(self) -> None:
        if self._state.view != "frames":
            self._state.view = "frames"
        elif self._state.searching:
            self._state.rows.halted = True
        elif self._state.typed_filter or self._state.rows.halted:
            self.filter_by("")
        elif self._state.paused_on is not None:
            self._state.paused_on = None
        elif self._state.system:
            self._host.shell.run_line("drawer")
        elif self._host.shared.past and self._host.shared.mode != "replay":
            self._host.shell.run_line("now")
