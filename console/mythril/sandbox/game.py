"""Answers commands with the real game's lines, and falls into the same traps.

Unlike the real game it takes CLICK_COORDS, so a point can be clicked and a dialog closed.
"""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from console.mythril import protocol
from console.mythril.pictures import data_uri
from console.mythril.sandbox.world import DIALOGS, FIGHTERS, WINDOWS, World
from console.wire.safe_json import decode_json

DAY_COSTS = 5


class Game:
    def __init__(self, seed: int | None = None) -> None:
        # Without a seed the picture is still the same each time, or no baseline would hold.
        self.world = World(seed or 0)
        self._jammed = False
        self._combat_turn: int | None = None

    async def handle(self, line: bytes, say: Callable[[bytes], object]) -> bool:
        def reply(*texts: str) -> None:
            for text in texts:
                say(text.encode("utf-8", "replace"))

        try:
            command = _decode(line)
        except ValueError as error:
            reply(f"Error receiving command: {error}")
            return True
        if command is None or self._jammed:
            return True
        action, target, args = command.get("action", ""), command.get("target", ""), command["args"]
        if action is None or (args is None and str(action).upper() != "PING"):
            self._jammed = True
            return True
        verb = str(action).upper()
        if self._combat_turn is not None:
            if verb == "CLICK_BUTTON" and target in protocol.COMBAT_BUTTONS:
                reply(*self._fight(target, self._combat_turn))
        elif verb == "PING":
            reply("PONG")
        elif verb == "CLICK_BUTTON":
            reply(*self._click(target))
        elif verb == "CLICK_COORDS":
            reply(*self._click_at(args))
        elif verb == "WAIT":
            await self._wait(args, reply)
        elif verb == "SCREENSHOT":
            reply(data_uri(await asyncio.to_thread(self._draw)))
        elif verb == "EXIT":
            reply("Exiting game...")
            return False
        else:
            reply(f"Unknown command: {action}")
        return True

    def _draw(self) -> bytes:
        from console.mythril.sandbox.screen import paint

        return paint(self.world)

    def _click(self, label: object) -> Iterator[str]:
        if label is None:
            yield "CLICK_BUTTON command requires a 'target' (button ID)."
        elif isinstance(label, str) and label in protocol.BUTTONS:
            yield f"Clicking button: {label}"
            yield from self._press(label)
        else:
            yield f"Button not found: {label}"

    def _click_at(self, args: dict[str, Any]) -> Iterator[str]:
        if not args.keys() >= {"x", "y"}:
            yield "CLICK_COORDS command requires 'x' and 'y' arguments."
        elif not all(type(args[key]) is int and abs(args[key]) < 2**31 for key in "xy"):
            yield protocol.COORDS_REFUSAL
        else:
            yield f"Clicking coordinates: ({args['x']}, {args['y']})"
            if label := self.world.click_at(args["x"], args["y"]):
                yield from self._press(label)

    def _press(self, label: str) -> list[str]:
        world, said = self.world, []
        world.pressed = label
        if label == "Collect":
            world.ore += 1
            said = ["Collect button clicked!"]
        elif label == "Next Day":
            world.day += 1
            world.gold -= DAY_COSTS
            said = ["Next Day button clicked!", f"Gold: {world.gold}"]
        elif label in DIALOGS:
            world.open(label)
        elif label in WINDOWS:
            world.toggle(label)
        elif label == "Test Combat":
            self._combat_turn = 0
            said = ["Combat started!"]
        else:
            self._jammed = True
            said = ["Game paused: True"] if label == "Pause" else []
        world.log.extend(said)
        return said

    def _fight(self, move: str, turn: int) -> Iterator[str]:
        fighter = FIGHTERS[turn % len(FIGHTERS)]
        self._combat_turn = turn + 1
        if move == "Attack":
            yield from (f"{fighter} attacks Goblin!", "Goblin takes 5 damage!")
        else:
            yield f"{fighter} defends!"
        yield f"{fighter}'s turn."

    async def _wait(self, args: dict[str, Any], reply: Callable[[str], None]) -> None:
        if "seconds" not in args:
            reply("WAIT command requires a 'seconds' argument.")
        elif type(seconds := args["seconds"]) is not float:
            reply("Invalid 'seconds' argument for WAIT. Must be a number.")
        else:
            reply(f"Waiting for {seconds:g} seconds...")
            self._jammed = seconds < 0
            await asyncio.sleep(seconds)


def _decode(line: bytes) -> dict[str, Any] | None:
    if len(line) > protocol.MAX_COMMAND:
        raise ValueError(f"the line is longer than {protocol.MAX_COMMAND // 1024} KiB")
    value = decode_json(line, dict[str, Any] | None) if line.strip() else None
    if value is None:
        return None
    command: dict[str, Any] = {"args": {}} | {key.lower(): each for key, each in value.items()}
    if not isinstance(command["args"], dict | None):
        raise ValueError("'args' must be an object")
    return command
