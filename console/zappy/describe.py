"""Zappy frames in words, and as the commands that reproduce them."""

from console.platforms.shells import users_shell
from console.wire.address import parse_address
from console.wire.frame import Description, Frame
from console.zappy import protocol, rules
from console.zappy.autopilot.messages import read_signal
from console.zappy.geometry import SIDES
from console.zappy.options import DEFAULT_PORT, DEFAULT_TEAM
from console.zappy.spectator.protocol import QUERIES, SANDBOX_WORD, Report, parse_report

_REPORTS = {
    "msz": "the map is {0}x{1}",
    "tna": "team {text}",
    "pnw": "#{0} of {text} joins at {1},{2}, level {4}",
    "ppo": "#{0} is at {1},{2} facing {3}",
    "plv": "#{0} is level {1}",
    "pex": "#{0} ejects",
    "pic": "a ritual from level {2} starts at {0},{1}",
    "pie": "the ritual at {0},{1} ends: {text}",
    "pfk": "#{0} forks",
    "pdi": "#{0} is gone",
    "enw": "egg #{0} is laid at {2},{3}",
    "ebo": "egg #{0} hatches",
    "edi": "egg #{0} is destroyed",
    "sgt": "f is {0}",
    "sst": "f is {0}",
    "seg": "team {text} wins",
    "suc": "unknown query",
    "sbp": "bad argument",
}


def describe(frame: Frame, request: Frame | None) -> Description:
    line = frame.text
    if frame.dir == "note":
        return Description(line)
    if frame.dir == "tx":
        verb, _, text = line.partition(" ")
        return (
            _spoken(f"{verb} ", text) if verb in ("Broadcast", "broadcast") else Description(line)
        )
    if report := parse_report(line):
        return _reported(report, line)
    match event := protocol.parse(line):
        case protocol.Verdict() if request:
            return Description(f"{line} · {describe(request, None).summary}")
        case protocol.Sight(tiles):
            here = " ".join(tiles[0]) or "nothing"
            return Description(f"{len(tiles)} tiles; here: {here}", tiles)
        case protocol.Inventory(counts):
            return Description(f"holds {rules.in_words(event.stock)}", counts)
        case protocol.Message(direction, text) if 0 <= direction < len(SIDES):
            return _spoken(f"message from {SIDES[direction]}: ", text)
        case protocol.Ejected(direction) if 0 < direction < len(SIDES):
            return Description(f"pushed from {SIDES[direction]}")
        case protocol.Number(value):
            return Description(f"{value} free slots")
        case protocol.Size(width, height):
            return Description(f"the map is {width}x{height}")
    return Description(line)


def _spoken(prefix: str, text: str) -> Description:
    signal = read_signal(text)
    if signal is None:
        return Description(prefix + text)
    stock = dict(zip(rules.RESOURCES, signal.stock, strict=True))
    summary = f"autopilot {signal.sender}, level {signal.level}: {signal.state}"
    return Description(prefix + summary, {**signal._asdict(), "stock": stock})


def _reported(report: Report, line: str) -> Description:
    numbers = report.numbers
    match report.word:
        case "bct":
            summary = f"tile {numbers[0]},{numbers[1]} holds {rules.in_words(numbers[2:9])}"
        case "pin":
            summary = f"#{numbers[0]} holds {rules.in_words(numbers[3:10])}"
        case "pdr" | "pgt" if 0 <= numbers[1] < len(rules.RESOURCES):
            verb = "takes" if report.word == "pgt" else "sets down"
            summary = f"#{numbers[0]} {verb} {rules.RESOURCES[numbers[1]]}"
        case "pbc":
            return _spoken(f"#{numbers[0]} says ", report.text)
        case word if word in _REPORTS:
            summary = _REPORTS[word].format(*numbers, text=report.text)
        case _:
            summary = line
    return Description(summary)


def reproduce(frame: Frame, target: str) -> dict[str, str]:
    """Shell lines that send a frame again. They join the team that its link joined."""
    if frame.dir != "tx":
        return {}
    host, port = parse_address(target, DEFAULT_PORT)
    watching = frame.text.partition(" ")[0] in (*QUERIES, SANDBOX_WORD)
    shell = users_shell()
    # A later part of a recording has lost the line that named the team.
    joined = str(frame.meta.get("first_request", "Look")).strip()
    named = protocol.mistake_in(joined) and not joined.startswith("-")
    team = shell.quote(joined) if named else shell.variable("TEAM", DEFAULT_TEAM)
    team = rules.SPECTATOR_TEAM if watching else team
    plain = shell.over_tcp([team, shell.quote(frame.text)], host, port, seconds=5)
    if watching:
        return plain
    send = f"quarterdeck zappy send --team {team} {shell.join(['--', target, frame.text])}"
    return {"quarterdeck": send, **plain}
