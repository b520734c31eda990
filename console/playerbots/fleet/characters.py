"""Who a bot is, as SOAP or the chat route tells it, and the cache of that for each server."""

import msgspec

from console import storage
from console.playerbots.fleet.roster import VERSION, Store, file_name

CLASSES = {
    1: "warrior",
    2: "paladin",
    3: "hunter",
    4: "rogue",
    5: "priest",
    6: "death knight",
    7: "shaman",
    8: "mage",
    9: "warlock",
    11: "druid",
}


class Character(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One character. Each fact after the GUID is None until something has told it."""

    name: str
    """In the letter case that the server stores."""
    guid: int
    bot_class: str | None = None
    level: int | None = None
    online: bool | None = None
    group: int | None = None
    """The character's group in the game; 0 for none."""
    random: bool | None = None
    """Whether it is on one of the server's own bot accounts, whose bots the port knows."""

    def over(self, older: "Character | None") -> "Character":
        """These facts, with the gaps filled from what was known of the same character."""
        if older is None or older.guid != self.guid:
            return self
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(older), strict=True)
        return Character(*(old if new is None else new for new, old in pairs))


class Directory(msgspec.Struct):
    """A server's bots, as last listed."""

    version: int = VERSION
    listed: float = 0
    """When the listing ended, in seconds since 1970."""
    characters: list[Character] = []


def directory_store(server: str) -> Store[Directory]:
    return Store(storage.state_folder() / "playerbots" / file_name(server), Directory)
