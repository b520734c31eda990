"""Frames in words, for the Wire tab."""

import contextlib
import shlex

from console.errors import QuarterdeckError, UsageError
from console.mythril.pictures import png_of
from console.mythril.protocol import explain, parse_command, read_reply
from console.wire.frame import Description, Frame


def describe(frame: Frame, request: Frame | None) -> Description:
    if frame.kind == "picture":
        return Description(f"the screenshot in {frame.meta.get('path')}", picture=frame.data)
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
        return Description(explain(reply.text) or "(empty)")
    try:
        png = png_of(reply.content)
    except QuarterdeckError as error:
        return Description(str(error))
    return Description(f"a screenshot of {len(png) / 1024:,.0f} KiB", picture=png)


def reproduce(frame: Frame, target: str) -> dict[str, str]:
    with contextlib.suppress(UsageError):
        line = shlex.quote(parse_command(frame.data).encode().decode())
        # The controller adds the transport, and starts the sandbox when it is given no game.
        game = target.partition(" --transport ")[0]
        own = " sandbox mythril" in game or "-direct-" in frame.link or "-socket-" in frame.link
        flag = "" if own or not game else f" --game={shlex.quote(game)}"
        return {"quarterdeck": f"printf '%s\\n' {line} | quarterdeck mythril run -{flag}"}
    return {}
