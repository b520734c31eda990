"""The sandbox as other servers behave: `--like reference` and `--like french`."""

from console.zappy import french, rules
from console.zappy.sandbox.board import Egg, Trantorian
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.server import ClientConnection


class ReferenceGame(Game):
    """The rules of Epitech's reference server 3.0.1, run with its default flags."""

    reports_respawns = False
    stones = {**rules.RITUAL_STONES, 2: (0, 1, 1, 0, 0, 0, 0)}

    def inventory_of(self, player: Trantorian) -> rules.Stock:
        """The reference server leaves out the food that is being eaten."""
        return rules.changed(tuple(player.stock), rules.FOOD, -1)

    def set_down(self, player: Trantorian, name: str) -> str:
        held = self.inventory_of(player)[rules.RESOURCES.index(name)]
        return super().set_down(player, name) if held else "ko"

    def broadcast(self, player: Trantorian, text: str) -> str:
        quoted = len(text) > 1 and text[0] == text[-1] == '"'
        return "ko" if " " in text and not quoted else super().broadcast(player, text)

    def eggs_in_reach(self, player: Trantorian) -> list[Egg]:
        return []

    def eject(self, player: Trantorian, _: str) -> str:
        if super().eject(player, _) == "ko":
            self.report(f"pex #{player.id}")
        return "ok"


class ReferenceConnection(ClientConnection):
    """A connection that keeps a CR, and asks only once a read whether the queue is full."""

    confirms_sst = False
    _had_room = False

    def data_received(self, data: bytes) -> None:
        self.server.catch_up()
        self._had_room = bool(self.player and len(self.player.queue) < rules.QUEUE_LIMIT)
        super().data_received(data)

    def decode(self, data: bytes) -> str:
        return data.decode("utf-8", "surrogateescape")

    def submit(self, player: Trantorian, line: str) -> None:
        self.server.game.submit(player, line, past_limit=self._had_room)


class FrenchConnection(ClientConnection):
    def send(self, line: str) -> None:
        super().send(line if self.watching else french.reply_in_french(line))

    def submit(self, player: Trantorian, line: str) -> None:
        command = french.command_in_english(line)
        super().submit(player, command if french.command_in_french(command) == line else "")


DIALECTS: dict[str | None, tuple[type[Game], type[ClientConnection]]] = {
    None: (Game, ClientConnection),
    "reference": (ReferenceGame, ReferenceConnection),
    "french": (Game, FrenchConnection),
}
