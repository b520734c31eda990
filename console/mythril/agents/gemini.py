"""Runs Gemini CLI once a turn, in a folder of its own that holds that turn's screenshots."""

import asyncio
import os
import re
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any, Self

from console.errors import LinkError, Timeout, UsageError
from console.mythril.agents.answers import Answer, read_answer
from console.mythril.scripts.outcome import Outcome
from console.output_files import OUR_OWN, make_folder, write_output
from console.platforms import native
from console.processes.child import Child, split_command
from console.wire.safe_json import decode_json
from widgets.safe import safe_lines

COMMAND = "mythril-screen"
MAX_OUTPUT = 2**22
# The prompt is one argument, and Linux allows 128 KiB for that.
MAX_PROMPT_BYTES = 100_000
EXIT_MEANINGS = {
    41: "it is not signed in",
    42: "it refused its input",
    52: "its settings have a mistake",
    53: "it reached its turn limit",
    55: "it does not trust the folder",
}
_AUTO_APPROVAL = re.compile(
    r"(?:^| )(-[a-z]*y[a-z]*(?= |=|$)|--yolo|--allowed-?tools|--approval-?mode[ =](?:yolo|auto))",
    re.IGNORECASE,
)


class _Run(Child):
    """One turn. All of stderr is kept too, since the CLI puts an error's JSON there."""

    def __init__(self) -> None:
        super().__init__()
        self.output = {1: bytearray(), 2: bytearray()}

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.output[fd]) > MAX_OUTPUT:
            self.terminate()
        else:
            self.output[fd] += data


class Gemini:
    """Gemini CLI as an agent. `with Gemini(command, timeout) as agent:` keeps one conversation."""

    name = "Gemini CLI"
    watches = True

    def __init__(self, command: str, timeout: float) -> None:
        words = split_command(command)
        # In `npx -y @google/gemini-cli`, the -y is npx's.
        own = next((at for at, word in enumerate(words) if "gemini" in word.lower()), 0)
        launcher = Path(words[0]).stem.lower() in ("npx", "bunx", "pnpm", "npm")
        if flag := _AUTO_APPROVAL.search(" ".join(words[own if launcher else 0 :])):
            raise UsageError(f"{flag[1]} would let the agent use its tools unasked; leave it out")
        program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111
        if not program:
            raise LinkError(f"cannot find {words[0]}; install Gemini CLI, or set --agent-command")
        # It runs in another folder, where a relative path would mean something else.
        rest = [str(Path(w).absolute()) if os.path.isfile(w) else w for w in words[1:]]  # noqa: PTH113
        self._argv = [str(Path(program).absolute()), *rest]
        self._timeout = timeout
        self._session = ["--session-id", str(uuid.uuid4())]
        self._pictures = 0
        self._unseen: list[Path] = []

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="quarterdeck-agent-"))
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    async def send_image(self, outcome: Outcome) -> None:
        self._pictures += 1
        path = self._folder / f"shot-{self._pictures}.png"
        await asyncio.to_thread(write_output, path, outcome.picture or b"", OUR_OWN)
        self._unseen.append(path)

    async def get_commands(self, prompt: str) -> Answer:
        # An @ attaches a file. In this form it still reads right inside a JSON string.
        text = safe_lines(prompt).replace("@", r"\u0040")
        text = "Mythril test. " + text.encode()[:MAX_PROMPT_BYTES].decode("utf-8", "ignore")
        if self._unseen:
            await asyncio.to_thread(self._write_command)
            names = ", ".join(path.name for path in self._unseen)
            text = f"/{COMMAND} {text}\nThe screen is attached. If not, use read_file on {names}"
        run = await self._run(text, "--output-format", "json", "--skip-trust", *self._session)
        self._session[0] = "--resume"
        while self._unseen:
            self._unseen.pop().unlink(missing_ok=True)
        return read_answer(_response(run))

    def _write_command(self) -> None:
        """Define the custom command that attaches this turn's pictures.

        The CLI drops a picture that a prompt names by `@`, but sends one that a command does.
        """
        folder = self._folder / ".gemini" / "commands"
        make_folder(folder)
        pictures = " ".join(f"@{{{path.name}}}" for path in self._unseen)
        write_output(folder / f"{COMMAND}.toml", f'prompt = "The screen: {pictures}"\n', OUR_OWN)

    async def _run(self, prompt: str, *flags: str) -> _Run:
        run = _Run()
        as_argument = ["-p", prompt] if native.ARGUMENTS_TAKE_ANY_TEXT else []
        try:
            await run.spawn([*self._argv, *as_argument, *flags], self._folder)
            # Whatever is on its stdin is joined to the prompt.
            stdin = run.transport.get_pipe_transport(0)
            if isinstance(stdin, asyncio.WriteTransport):
                if not as_argument:
                    stdin.write(prompt.encode())
                stdin.close()
            await asyncio.wait_for(run.ended.wait(), self._timeout)
        except TimeoutError:
            raise Timeout(f"Gemini CLI did not answer in {self._timeout:g} s") from None
        finally:
            await run.stop()
        return run


def _object_in(output: bytes) -> dict[str, Any]:
    """The JSON object that ends the output. Notices may come before it."""
    openings = list(re.finditer(rb"^(?:\[ERROR\] )?(?=\{)", output, re.MULTILINE))
    try:
        found: dict[str, Any] = decode_json(
            output[openings[-1].end() : output.rfind(b"}") + 1], dict
        )
    except (ValueError, IndexError):
        return {}
    return found


def _response(run: _Run) -> str:
    if any(len(output) > MAX_OUTPUT for output in run.output.values()):
        raise LinkError(f"Gemini CLI printed more than {MAX_OUTPUT // 2**20} MiB")
    result = _object_in(bytes(run.output[1]))
    error = result.get("error") or (run.status and _object_in(bytes(run.output[2])).get("error"))
    if run.status or error:
        detail = error.get("message") if isinstance(error, dict) else error
        detail = detail or run.output[2].decode("utf-8", "replace").strip()[-500:]
        why = EXIT_MEANINGS.get(run.status or 0, f"it {native.describe_exit(run.status or 0)}")
        causes = [why if run.status else "", str(detail)[:1000]]
        raise LinkError(": ".join(["Gemini CLI failed", *filter(None, causes)]))
    response = result.get("response")
    if not isinstance(response, str):
        start = run.output[1][:200].decode("utf-8", "replace")
        raise LinkError(f"Gemini CLI printed no JSON object with a response: {start!r}")
    return response
