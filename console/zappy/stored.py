"""The names under which a recording stores the Zappy model's records. A name never changes."""

from console.history.state import Stored
from console.zappy import (
    conversation,
    geometry,
    model,
    player,
    player_log,
    remembered_map,
    spectator_model,
    timing,
)
from console.zappy.autopilot import messages
from console.zappy.postmortem import causes, record
from console.zappy.postmortem.model import Incident, PostMortem

STORED = Stored(
    {
        "zappy.action": causes.Action,
        "zappy.check-run": model.CheckRun,
        "zappy.clock": timing.GameClock,
        "zappy.conversation": conversation.Conversation,
        "zappy.entry": player_log.Entry,
        "zappy.finding": model.Finding,
        "zappy.heard": player_log.Heard,
        "zappy.incident": Incident,
        "zappy.log-entry": spectator_model.LogEntry,
        "zappy.model": model.Model,
        "zappy.player": player.Player,
        "zappy.post-mortem": PostMortem,
        "zappy.record": record.Record,
        "zappy.remembered-map": remembered_map.RememberedMap,
        "zappy.request": conversation.Request,
        "zappy.ritual": spectator_model.Ritual,
        "zappy.sighting": record.Sighting,
        "zappy.signal": messages.Signal,
        "zappy.tile": remembered_map.Tile,
        "zappy.timing": timing.Timing,
        "zappy.torus": geometry.Torus,
        "zappy.traced-ritual": causes.Ritual,
        "zappy.watched-player": spectator_model.WatchedPlayer,
        "zappy.world": spectator_model.World,
    }
)
