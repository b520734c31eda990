"""`--fail-on`: a filter that no frame may match."""

from console.errors import UsageError
from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session, warn
from console.history.filter import SlowPattern, typed_filter
from console.history.source import Source
from console.wire.frame import Frame

MOST_SHOWN = 20


class FailOn:
    def __init__(self, text: str, session: Session) -> None:
        self._rule, self._session = typed_filter(text), session
        if not self._rule:
            raise UsageError("--fail-on needs a filter, such as violation")
        self._traffic = self._matches = 0
        self._lines: list[str] = []
        self.unseen = ""
        """Why some frames could not be judged."""

    def see(self, frame: Frame, source: Source) -> None:
        self._traffic += frame.dir != "note"
        try:
            if not self._rule.matches(frame, source):
                return
        except SlowPattern as problem:
            self.unseen = str(problem)
            return
        self._matches += 1
        if self._matches <= MOST_SHOWN:
            mark, summary = source.mark(frame.seq), source.describe(frame).summary[:200]
            why = f" ({mark.shown})" if mark and mark.problem else ""
            self._lines.append(f"frame {frame.seq}, {frame.link}: {summary}{why}")
            self._session.emit(None, self._lines[-1])

    def judge(self, results: Results) -> None:
        name, found = self._rule.text, f"{counted(self._matches, 'frame')} matched"
        unseen = self.unseen or ("" if self._traffic else "no message passed")
        if self._matches:
            warn(f"--fail-on {name}: {found}")
            results.add(Case(name, "failure", "\n".join([found, *self._lines])))
        elif unseen:
            warn(unseen)
            results.add(Case(name, "skipped", unseen))
        else:
            self._session.emit(None, f"none of {counted(self._traffic, 'message')} matched {name}")
            results.add(Case(name))
