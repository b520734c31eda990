"""The names under which a recording stores the Mythril model's records. A name never changes."""

from console.history.saved_state import Stored
from console.mythril import conversation, model, protocol
from console.mythril.window import gestures

STORED = Stored(
    {
        "mythril.command": protocol.Command,
        "mythril.drag": gestures.Drag,
        "mythril.entry": conversation.Entry,
        "mythril.exchange": conversation.Exchange,
        "mythril.job": model.Job,
        "mythril.key-press": gestures.KeyPress,
        "mythril.model": model.Model,
        "mythril.reply": protocol.Reply,
        "mythril.shot": model.Shot,
    }
)
