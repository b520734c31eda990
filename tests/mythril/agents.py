"""A program that stands in for Gemini CLI, with its documented flags, output and errors."""

import json

from tests.mythril.games import program

GEMINI = """\
import argparse, json, os, re, sys, time
here = os.path.dirname(os.path.abspath(__file__))
open(here + "/pids", "a").write(f"{os.getpid()}\\n")
parser = argparse.ArgumentParser()
parser.add_argument("-p", required=sys.platform != "win32")
parser.add_argument("--output-format", choices=["json"], required=True)
parser.add_argument("--skip-trust", action="store_true", required=True)
session = parser.add_mutually_exclusive_group(required=True)
session.add_argument("--session-id")
session.add_argument("--resume")
args = parser.parse_args()
args.p = args.p or sys.stdin.read()
# Like the real one, it attaches only the pictures that a custom command names.
assert "@" not in args.p
name = re.match(r"/([a-z-]+)", args.p)
custom = open(f".gemini/commands/{name[1]}.toml").read() if name else ""
attached = {name: open(name, "rb").read(4).hex() for name in re.findall(r"@{(.*?)}", custom)}
call = vars(args) | {"stdin": sys.stdin.read(), "cwd": os.getcwd(), "files": sorted(os.listdir())}
open(here + "/calls", "a").write(json.dumps(call | {"attached": attached}) + "\\n")
turns = json.load(open(here + "/turns.json"))
turn = turns[min(len(open(here + "/calls").readlines()), len(turns)) - 1]
if isinstance(turn, str):
    print("Loaded cached credentials.")
    result = {"session_id": args.session_id or args.resume, "response": turn, "stats": {"a": {}}}
    print(json.dumps(result, indent=2))
else:
    time.sleep(turn.get("sleep", 0))
    print(turn.get("out", ""))
    print(turn.get("err", ""), file=sys.stderr)
    sys.exit(turn.get("status", 0))
"""


def gemini(folder, *turns):
    """A turn is its response, or a dict of `out`, `err`, `status` and `sleep`. The last repeats."""
    (folder / "turns.json").write_text(json.dumps(turns))
    return program(folder / "gemini.py", GEMINI)


def calls(folder):
    path = folder / "calls"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
