"""Frames in words, for the Wire tab."""

from console.errors import QuarterdeckError, UsageError
from console.mythril.pictures import png_of
from console.mythril.protocol import parse_command, read_reply, refusal_text
from console.platforms import native
from console.platforms.shells import users_shell
from console.wire.frame import Description, Frame


def describe(frame: Frame, request: Frame | None) -> Description:
    if frame.kind == "picture":
        path = frame.meta.get("path")
        words = f"the screenshot in {path}" if path else "a grab of the game's window"
        return Description(words, picture=frame.data)
    if frame.kind == "input":
        return Description(f"in the window: {frame.text}")
    if frame.dir == "note":
        return Description(frame.text or frame.kind)
    if frame.dir == "tx":
        try:
            command = parse_command(frame.data)
        except UsageError:
            return Description(frame.text or "(empty)")
        routine = frame.meta.get("routine")
        return Description(f"{command} ({routine})" if routine else str(command))
    reply = read_reply(frame.data)
    if reply.kind != "picture":
        return Description(refusal_text(reply.text) or "(empty)")
    try:
        png = png_of(reply.content)
    except QuarterdeckError as error:
        return Description(str(error))
    return Description(f"a screenshot of {len(png) / 1024:,.0f} KiB", picture=png)


def reproduce(frame: Frame, target: str) -> dict[str, str]:
    shell = users_shell()
    try:
        line = shell.quote(parse_command(frame.data).encode().decode())
    except UsageError:
        return {}
    game, launched, _ = target.rpartition(" --transport ")
    flags = [f"--game={game}"]
    if "-direct-" in frame.link:
        flags = [f"--game={target}", "--transport=direct"]
    elif not launched:
        flags = [f"--game=pipe://{target}" if native.is_pipe_path(target) else f"--game={target}"]
    return {"quarterdeck": shell.piped([line], f"quarterdeck mythril run - {shell.join(flags)}")}
