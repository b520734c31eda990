"""A small AI with one flaw, or none: `python flawed_ai.py PORT TEAM FLAW`."""

import itertools
import socket
import sys
import time

port, team, flaw = sys.argv[1:]
link = socket.create_connection(("127.0.0.1", int(port)))
lines = link.makefile("r")


def reply():
    while True:
        line = link.recv(4096).decode() if flaw == "reads-are-lines" else lines.readline()
        if not line and flaw == "hangs-on":
            time.sleep(60)
        if not line or line == "dead\n":
            sys.exit(0)
        if line.startswith("eject") and flaw == "fears-eject":
            raise ValueError(line)
        if not line.startswith(("message", "eject")) or flaw == "messages-are-replies":
            return line


def ask(command):
    link.sendall(f"{command}\n".encode())
    return reply()


reply()
if ask(team) == "ko\n" and flaw != "ignores-ko":
    sys.exit(84)
if flaw not in ("reads-are-lines", "ignores-ko"):
    reply()
if flaw != "crashes" and ask("Incantation").startswith("Elevation"):
    reply()
if flaw == "ends-at-level-2":
    sys.exit(0)
for turn in itertools.count():
    if flaw == "crashes" and turn == 12:
        raise ValueError("out of turns")
    if flaw == "floods":
        link.sendall(b"Left\n" * 12)
    ask("Take fod" if flaw == "misspells" else "Take food")
    ask("Forward")
