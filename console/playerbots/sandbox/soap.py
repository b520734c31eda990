"""The sandbox's SOAP console, in the real server's words."""

import asyncio
import base64
import html
import io
import re
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException, parse_headers

from console.playerbots.fleet.characters import CLASSES
from console.playerbots.sandbox import characters, roaming
from console.playerbots.sandbox.actors import Bot, Spot
from console.playerbots.sandbox.world import World
from console.playerbots.soap.protocol import CONTENT_TYPE, element

MAX_REQUEST = 2**14
READ_SECONDS = 5
BOTS_AN_ACCOUNT = 10
CLASS_IDS = {name: number for number, name in CLASSES.items()}
ENVELOPE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<SOAP-ENV:Envelope '
    'xmlns:SOAP-ENV="http://schemas.xmlsoap.org/soap/envelope/" xmlns:ns1="urn:AC">'
    "<SOAP-ENV:Body>{}</SOAP-ENV:Body></SOAP-ENV:Envelope>"
)


class Failed(Exception):
    """A command failed, with this output."""


async def converse(
    world: World, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Answer one request and close, as the real one does."""
    with suppress(OSError, EOFError, ValueError, HTTPException, asyncio.LimitOverrunError):
        async with asyncio.timeout(READ_SECONDS):
            head = await reader.readuntil(b"\r\n\r\n")
            headers = parse_headers(io.BytesIO(head.partition(b"\n")[2]))
            body = await reader.readexactly(min(int(headers.get("content-length", 0)), MAX_REQUEST))
        status, text = _answer(world, headers.get("authorization", ""), body)
        text = html.escape(text, quote=False).replace("\n", "&#xD;\n")
        if status == HTTPStatus.OK:
            inside = f"<ns1:executeCommandResponse><result>{text}</result>"
            inside += "</ns1:executeCommandResponse>"
        else:
            inside = "<SOAP-ENV:Fault><faultcode>SOAP-ENV:Client</faultcode>"
            inside += f"<faultstring>{text}</faultstring></SOAP-ENV:Fault>"
        reply = ENVELOPE.format(inside).encode()
        writer.write(
            f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: {CONTENT_TYPE}\r\n"
            f"Content-Length: {len(reply)}\r\nConnection: close\r\n\r\n".encode()
            + reply
        )
        await writer.drain()
    writer.close()


def _answer(world: World, authorization: str, body: bytes) -> tuple[HTTPStatus, str]:
    login = base64.b64decode(authorization.partition(" ")[2]).lower()
    if login != f"{characters.ACCOUNT}:{characters.PASSWORD}".encode():
        return HTTPStatus.UNAUTHORIZED, "Error 401: HTTP 401 Unauthorized"
    try:
        return HTTPStatus.OK, run(world, element(body, "command") or "")
    except Failed as failure:
        return HTTPStatus.INTERNAL_SERVER_ERROR, str(failure)


def run(world: World, line: str) -> str:
    """A console command's output. Raises `Failed`."""
    match line.removeprefix(".").split():
        case []:
            raise Failed("Command can not be empty")
        case ["server", "info"]:
            return _info(world)
        case ["lookup", "player", "account", account, *_]:
            return _account(world, account.upper())
        case ["lookup", "teleport", text]:
            places = enumerate(characters.PLACES, 1)
            lines = "".join(f"  {n} {name}\n" for n, name in places if text.lower() in name.lower())
            return f"Locations found are:\n{lines}" if lines else "No location fits.\n"
        case ["cache", "info", name]:
            return _cached(_bot(world, name))
        case ["revive", name]:
            _bot(world, name).hp = 50
        case ["unstuck", name, "inn" | "graveyard" | "startzone"]:
            bot = _bot(world, name)
            if bot.target or bot.landing:
                raise Failed("")
            world.teleport(bot, bot.zone, roaming.inn(bot.zone))
        case ["teleport", "name", name, place]:
            return _teleport(world, _bot(world, name), place)
        case ["playerbots", "rndbot", "refresh", *name]:
            _refresh(world, " ".join(name) or "%")
        case _:
            raise Failed(f"Command '{line}' does not exist\n")
    return ""


def _bot(world: World, name: str) -> Bot:
    bot = world.by_guid.get(name) or world.by_name.get(name.casefold())
    if not bot:
        raise Failed(f"Character '{name}' does not exist.\n")
    world.catch_up(bot)
    return bot


def _info(world: World) -> str:
    online = sum(bot.online for bot in world.by_name.values())
    # Invented, but like a real server's it grows with the number of bots.
    mean = 2 + online // 125
    return (
        f"Quarterdeck sandbox\nConnected players: 1. Characters in world: {online + 1}.\n"
        f"Connection peak: 1.\nServer uptime: {world.seconds:.0f} second(s).\n"
        f"Update time diff: {mean}ms. Last 500 diffs summary:\n|- Mean: {mean}ms\n"
        f"|- Median: {mean}ms\n|- Percentiles (95, 99, max): "
        f"{mean * 2}ms, {mean * 3}ms, {mean * 4}ms\n"
    )


def _account(world: World, account: str) -> str:
    number = re.fullmatch(r"RNDBOT(0|[1-9][0-9]{0,5})", account)
    first = int(number[1]) * BOTS_AN_ACCOUNT if number else len(world.bots)
    bots = world.bots[first : first + BOTS_AN_ACCOUNT]
    if not bots:
        raise Failed("No players found!\n")
    return f"Characters at account {account} (Id: {first // BOTS_AN_ACCOUNT + 2})\n" + "".join(
        f"  {bot.name} (GUID {bot.guid}) - {bot.description.split()[0]} - {bot.bot_class.title()}"
        f" - {bot.level}{' - [ONLINE]' if bot.online else ''}\n"
        for bot in bots
    )


def _cached(bot: Bot) -> str:
    group = (
        "0x1f50000000000001 Type: Group Low: 1" if bot.in_party else f"0x{0:016} Type: None Low: 0"
    )
    facts = {
        "Name": f"{bot.name} (Guid: GUID Full: 0x{bot.guid:016x} Type: Player Low: {bot.guid})",
        "Account": (bot.guid - 1) // BOTS_AN_ACCOUNT + 2,
        "Class": CLASS_IDS[bot.bot_class],
        "Race": 1,
        "Gender": int(" F " in bot.description),
        "Level": bot.level,
        "Mail Count": 0,
        "Guild": 0,
        "Group ID": f"GUID Full: {group}",
    }
    lines = "".join(f"|- {label}: {value} \n" for label, value in facts.items())
    return f"Displaying cached info for character: \n{lines}"


def _teleport(world: World, bot: Bot, place: str) -> str:
    fitting = (name for name in characters.PLACES if place.lower() in name.lower())
    name = next(iter(characters.PLACES)) if place == "$home" else next(fitting, None)
    if name is None:
        raise Failed(f"Teleport location '{place}' does not exist.\n")
    zone, north, west = characters.PLACES[name]
    world.teleport(bot, zone, Spot(zone.x + north, zone.y + west))
    return "" if place == "$home" else f"You are teleporting {bot.name} to {name}.\n"


def _refresh(world: World, pattern: str) -> None:
    """As on the real server, the name is a case-sensitive SQL pattern."""
    like = re.compile(re.sub("%+", ".*", re.escape(pattern[:12])).replace("_", "."))
    bots = [bot for bot in world.bots if bot.online and like.fullmatch(bot.name)]
    if not bots:
        raise Failed("### USAGE: .playerbots rndbot ...\n")
    for bot in bots:
        world.catch_up(bot)
        bot.hp, bot.durability, bot.target = 100, 100, None
        bot.bags = {"Homing Stone": 1, "Healing Draught": 5}
        if bot.in_party:
            world.leave_party(bot)
        if bot.part == "fumbling":
            bot.part = "roams"
