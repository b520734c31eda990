"""Scripts of what was done to a game, and above all the one that repeats a crash."""

import asyncio
import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from console.errors import UsageError
from console.mythril.config import Config
from console.mythril.conversation import Conversation
from console.mythril.scripts.steps import Step, write_script
from console.output_files import make_folder, write_output
from console.platforms.shells import users_shell
from console.storage import state_folder


def script_of(conversation: Conversation, steps: Sequence[Step], config: Config | None) -> str:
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
    return write_script(steps, "\n".join(filter(None, comment)))


async def save_crash(conversation: Conversation, config: Config) -> Path | None:
    """Keep the steps that crashed a game, if any did. Raises `UsageError`."""
    if not (conversation.crashed and conversation.script()):
        return None
    folder = state_folder() / "mythril" / "crashes"
    path = folder / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{os.getpid()}.json"
    # Written out before the first wait, during which a restart would empty the conversation.
    script = script_of(conversation, conversation.script(), config)
    try:
        await asyncio.to_thread(make_folder, folder)
        await asyncio.to_thread(write_output, path, script)
    except UsageError as error:
        raise UsageError(f"the script that repeats the crash was not saved: {error}") from None
    return path


async def report_crash(conversation: Conversation, config: Config) -> str:
    """Save a crash's script, and say where it is or why it is not. With no crash, nothing."""
    try:
        path = await save_crash(conversation, config)
    except UsageError as error:
        return str(error)
    return f"the script that repeats the crash is {path}" if path else ""
