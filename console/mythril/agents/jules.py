"""The Jules adapter: a conversation on our stdin and stdout, as Jules runs us in its shell."""

import re

from console.headless.session import Session
from console.mythril.agents.answers import MAX_ANSWER, Answer, read_answer
from console.mythril.pictures import data_uri
from console.mythril.scripts.outcome import Outcome
from console.processes import stdin

START, END = "JULES_SCREENSHOT_START", "JULES_SCREENSHOT_END"
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


class Jules:
    name = "Jules"
    watches = False

    def __init__(self, session: Session, *, inline: bool) -> None:
        """Pictures are printed between the markers if `inline`, and else named as files."""
        self._session, self._inline = session, inline
        self._lines = stdin.lines(stdin.chunks(), MAX_ANSWER)

    async def send_image(self, outcome: Outcome) -> None:
        if self._inline:
            uri = data_uri(outcome.picture or b"")
            self._session.emit({"event": "screenshot", "data": uri}, f"{START}\n{uri}\n{END}")
        else:
            self._session.emit(None, f"The screenshot is in {outcome.files['image'].absolute()}")

    async def get_commands(self, prompt: str) -> Answer | None:
        """Read an answer: a line, or as many as its braces span. None at the end of the input."""
        self._session.emit({"event": "prompt", "text": prompt}, prompt)
        text, depth = "", 0
        async for data in self._lines:
            line = data.decode("utf-8-sig", "replace").removesuffix("\r")
            text += f"{line}\n"
            bare = _STRING.sub("", line)
            depth += bare.count("{") - bare.count("}")
            if depth <= 0 or not line.strip() or len(text) > MAX_ANSWER:
                if text.strip():
                    break
                text, depth = "", 0
        if not text:
            return None
        answer = read_answer(text)
        if not (answer.commands or answer.mistakes or answer.ending):
            return answer._replace(mistakes=["that is neither a JSON command, DONE nor FAILED"])
        return answer
