"""Copies text, and says by which way."""

import asyncio
from collections.abc import Callable

from console.errors import UsageError
from console.platforms import native


async def copy_text(text: str, through_terminal: Callable[[str], None]) -> str:
    """Returns how the notice starts. A terminal never says whether it has taken the text."""
    try:
        if await asyncio.to_thread(native.copy_without_terminal, text):
            return "Copied"
    except OSError as error:
        raise UsageError(f"Nothing was copied: {error.strerror}") from None
    through_terminal(text)
    return "Copied, through the terminal"
