"""The text of the screenshots that the tab shows, read in the background."""

from console.mythril import pictures
from console.mythril.model import Shot
from console.mythril.pictures import BadPicture
from console.mythril.tab.base import MythrilHost
from console.mythril.text.labels import Label
from console.mythril.text.reader import TextReader, Unreadable

REMEMBERED = 4


class ScreenText:
    def __init__(self, host: MythrilHost) -> None:
        self._host = host
        self.reader = TextReader()
        self.on: bool = not host.options["no-text"]
        """Whether the text is drawn over the picture."""
        self.problem = ""
        """Why there is no text. Nothing more is read in the background while there is one."""
        self._known: dict[bytes, tuple[Label, ...]] = {}
        self._wanted: list[Shot] = []
        self.working = False

    def known(self, shot: Shot | None) -> tuple[Label, ...] | None:
        return self._known.get(shot.content) if shot else None

    def want(self, *shots: Shot | None) -> None:
        """Have these screenshots read soon, in place of any that still wait."""
        self._wanted = [shot for shot in shots if shot and shot.content not in self._known]
        if self._wanted and not (self.working or self.problem):
            self.working = True
            self._host.spawn(self._work())

    async def read(self, shot: Shot) -> tuple[Label, ...]:
        """A screenshot's labels. Raises `Unreadable` and `BadPicture`."""
        labels = self.known(shot)
        if labels is None:
            png = await pictures.off_loop(pictures.checked_png, shot.content)
            labels = self._remember(shot, tuple(await self.reader.read(png)))
            self.problem = ""
        return labels

    async def _work(self) -> None:
        try:
            while self._wanted:
                shot = self._wanted.pop(0)
                try:
                    await self.read(shot)
                except BadPicture:
                    self._remember(shot, ())
                except Unreadable as error:
                    self.problem, self._wanted = str(error), []
                self._host.redraw_soon()
        finally:
            self.working = False

    def _remember(self, shot: Shot, labels: tuple[Label, ...]) -> tuple[Label, ...]:
        self._known[shot.content] = labels
        if len(self._known) > REMEMBERED:
            del self._known[next(iter(self._known))]
        return labels
