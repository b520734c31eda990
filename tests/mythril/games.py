"""Small programs that stand in for the game, and the pictures and scripts that tests share."""

import base64
import io
import json
import shlex
import struct
import sys
import textwrap
import zlib

import pytest
from PIL import Image, ImageDraw, ImageFont

from console.mythril.client import Config, MythrilClient
from console.mythril.text.reader import why_unavailable
from tests.platforms import (
    is_running,
)
from tests.support import PATIENCE

needs_ocr = pytest.mark.skipif(bool(why_unavailable()), reason=why_unavailable())
# `body` runs for each line. Unless it says `continue`, a PING or an EXIT is then obeyed.
PROGRAM = """\
import json, os, signal, socket, subprocess, sys, time
def say(text):
    sys.stdout.write(text + "\\n")
    sys.stdout.flush()
def hang():
    while True:
        time.sleep(60)
here = os.path.dirname(os.path.abspath(__file__))
open(here + "/pids", "a").write(f"{{os.getpid()}}\\n")
source, sees_first_frame = sys.stdin, False
{start}
for line in source:
    if "first-frame.png" in line and not sees_first_frame:
        continue
    open(here + "/heard", "a").write(line)
    command = json.loads(line)
    action, target, args = command["action"], command.get("target"), command.get("args", {{}})
{body}
    if action == "PING":
        say("PONG")
    if action == "EXIT":
        say("Exiting game...")
        sys.exit()
hang()
"""


def program(path, text):
    path.write_text(text, "utf-8")
    return shlex.join([sys.executable, "-I", "-S", "-Xutf8", str(path)])


def game(folder, body="", start=""):
    """The command of a game. Like the real one, it outlives its stdin."""
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return program(folder / "game.py", PROGRAM.format(start=textwrap.dedent(start), body=body))


def game_saying(folder, action, *lines):
    """A game that answers each `action` with the next of `lines`, and then the last again."""
    (folder / "lines.json").write_text(json.dumps(lines))
    body = f"if action == {action!r}: say(lines.pop(0) if lines[1:] else lines[0])"
    return game(folder, body, 'lines = json.load(open(here + "/lines.json"))')


def client_of(command, timeout=PATIENCE, **settings):
    return MythrilClient(Config(command, **settings), timeout=timeout)


def heard(folder):
    """What a game was sent, but for PINGs."""
    path = folder / "heard"
    commands = map(json.loads, path.read_text().splitlines() if path.exists() else ())
    return [each for each in commands if each["action"] != "PING"]


def survivors(folder):
    """The processes that wrote their ids there and are still running."""
    pids = (pid for path in folder.glob("pids") for pid in path.read_text().split())
    return list(filter(is_running, pids))


def png(colour="red", size=(80, 48), patches=()):
    image = Image.new("RGB", size, colour)
    for box, paint in patches:
        image.paste(paint, box)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def png_claiming(width, height):
    """A few bytes whose header promises a picture of this size."""
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]


def screen(*texts, size=(320, 128)):
    """A picture with each `(x, y, text)` or `(x, y, text, colour)` written on dark grey."""
    image = Image.new("RGB", size, "#333333")
    for x, y, text, *colour in texts:
        ImageDraw.Draw(image).text((x, y), text, *colour or ["white"], ImageFont.load_default(16))
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def uri(data):
    return "data:image/png;base64," + base64.b64encode(data).decode()


def opened(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


def click(label):
    return {"action": "CLICK_BUTTON", "target": label}


def step(action, target="", **args):
    return {"action": action, "target": target, "args": args}


def script(*steps):
    """Each step is an action's name or a whole object."""
    objects = ({"action": each} if isinstance(each, str) else each for each in steps)
    return "".join(json.dumps(each) + "\n" for each in objects).encode()
