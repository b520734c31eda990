"""The names under which a recording stores the Zappy model's records. A name never changes."""

from typing import Any

from console.history.saved_state import Stored, fields_of
from console.zappy import geometry, model
from console.zappy.autopilot import messages
from console.zappy.player import clock, conversation, log, remembered_map, state
from console.zappy.postmortem import causes, record
from console.zappy.postmortem.model import Incident, PostMortem
from console.zappy.referee import records
from console.zappy.referee.knowledge import Knowledge
from console.zappy.referee.model import Referee
from console.zappy.spectator import model as spectator_model


def _group_player_fields(fields: dict[str, Any]) -> None:
    """Version 1 kept the diagnostics and the steering among a player's own fields."""
    for name, kind in (("diagnostics", state.Diagnostics), ("steering", state.Steering)):
        fields[name] = kind(**{each: fields[each] for each in fields_of(kind) if each in fields})


def _drop_first_facing(fields: dict[str, Any]) -> None:
    """Version 1 shifted every facing once it had seen a 0, which is now a violation."""
    fields.pop("first_facing", None)


STORED = Stored(
    {
        "zappy.action": causes.Action,
        "zappy.check-run": model.CheckRun,
        "zappy.clock": clock.GameClock,
        "zappy.conversation": conversation.Conversation,
        "zappy.diagnostics": state.Diagnostics,
        "zappy.entry": log.Entry,
        "zappy.finding": model.Finding,
        "zappy.heard": log.Heard,
        "zappy.incident": Incident,
        "zappy.log-entry": spectator_model.LogEntry,
        "zappy.model": model.Model,
        "zappy.player": state.Player,
        "zappy.post-mortem": PostMortem,
        "zappy.record": record.Record,
        "zappy.referee": Referee,
        "zappy.referee-act": records.Act,
        "zappy.referee-body": records.Body,
        "zappy.referee-change": records.Change,
        "zappy.referee-foul": records.Foul,
        "zappy.referee-hearing": records.Hearing,
        "zappy.referee-knowledge": Knowledge,
        "zappy.referee-rite": records.Rite,
        "zappy.remembered-map": remembered_map.RememberedMap,
        "zappy.request": conversation.Request,
        "zappy.ritual": spectator_model.Ritual,
        "zappy.sighting": record.Sighting,
        "zappy.signal": messages.Signal,
        "zappy.steering": state.Steering,
        "zappy.tile": remembered_map.Tile,
        "zappy.timing": clock.Timing,
        "zappy.torus": geometry.Torus,
        "zappy.traced-ritual": causes.Ritual,
        "zappy.watched-player": spectator_model.WatchedPlayer,
        "zappy.world": spectator_model.World,
    },
    {(1, "zappy.player"): _group_player_fields, (1, "zappy.world"): _drop_first_facing},
)
