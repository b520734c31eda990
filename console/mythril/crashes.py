"""Scripts of what was done to a game, and above all the one that repeats a crash."""

import os
from datetime import datetime
from pathlib import Path

from console.mythril.config import Config
from console.mythril.conversation import Conversation
from console.mythril.script import write_script
from console.platforms.shells import users_shell
from console.storage import make_folder, state_folder, write_over


def script_of(conversation: Conversation, config: Config | None = None) -> str:
    """A game's steps as a script, under a comment on how it ended and how to run it."""
    comment = [conversation.ended if conversation.crashed else conversation.stalled]
    if conversation.crashed:
        comment += [line for line in conversation.stderr if line.strip()][:3]
    if config and config.game:
        flags = ["--game", config.game]
        flags += ["--game-dir", str(config.directory)] if config.directory else []
        flags += ["--transport", config.transport] if config.transport != "stdio" else []
        flags += ["--window"] if config.window else []
        comment.append(f"To repeat it: quarterdeck mythril run FILE {users_shell().join(flags)}")
    elif conversation.window:
        comment.append("Run this with --window.")
    return write_script(conversation.script(), "\n".join(filter(None, comment)))


def save_crash(conversation: Conversation, config: Config) -> Path | None:
    """Keep the steps that crashed a game, if any did. Blocks, and raises `UsageError`."""
    if not (conversation.crashed and conversation.script()):
        return None
    folder = state_folder() / "mythril" / "crashes"
    make_folder(folder)
    path = folder / f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.json"
    write_over(path, script_of(conversation, config))
    return path
