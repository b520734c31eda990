"""The names under which a recording stores the playerbots model's records. A name never changes."""

from dataclasses import fields
from typing import Any

from console.history.saved_state import Stored
from console.playerbots import model, protocol
from console.playerbots.chat import packets
from console.playerbots.chat.channel import ChatChannel
from console.playerbots.chat.conversation import Exchange as ChatExchange
from console.playerbots.fleet import bot, census, characters, crowds, progress
from console.playerbots.fleet.record import FleetRecord
from console.playerbots.orders.book import OrderBook
from console.playerbots.port import channel, replies
from console.playerbots.soap.channel import SoapChannel
from console.playerbots.soap.protocol import Command, ServerInfo


def _split_model(model: dict[str, Any]) -> None:
    """Version 1 kept the fields of the fleet's record and of its order book in the model itself."""
    model["suspects"] = dict.fromkeys(model.get("suspects", ()), ("hp", "state"))
    for name, kind in (("record", FleetRecord), ("book", OrderBook)):
        model[name] = kind(**{f.name: model.pop(f.name) for f in fields(kind) if f.name in model})


STORED = Stored(
    {
        "playerbots.action": replies.Action,
        "playerbots.attempt": replies.Attempt,
        "playerbots.bot": bot.Bot,
        "playerbots.budget": replies.Budget,
        "playerbots.budget-row": replies.BudgetRow,
        "playerbots.character": characters.Character,
        "playerbots.chat-channel": ChatChannel,
        "playerbots.chat-exchange": ChatExchange,
        "playerbots.command": Command,
        "playerbots.conversation": protocol.Conversation,
        "playerbots.crowds": crowds.Crowds,
        "playerbots.delivered": replies.Delivered,
        "playerbots.event": progress.Event,
        "playerbots.exchange": protocol.Exchange,
        "playerbots.fleet-record": FleetRecord,
        "playerbots.health": replies.Health,
        "playerbots.inventory": replies.Inventory,
        "playerbots.item": replies.Item,
        "playerbots.message": packets.Message,
        "playerbots.model": model.Model,
        "playerbots.order": bot.Order,
        "playerbots.order-book": OrderBook,
        "playerbots.point": replies.Point,
        "playerbots.port-channel": channel.PortChannel,
        "playerbots.position": replies.Position,
        "playerbots.problem": bot.Problem,
        "playerbots.progress": progress.Progress,
        "playerbots.quest": replies.Quest,
        "playerbots.quests": replies.Quests,
        "playerbots.refusal": replies.Refusal,
        "playerbots.request": protocol.Request,
        "playerbots.server-info": ServerInfo,
        "playerbots.sight": replies.Sight,
        "playerbots.soap-channel": SoapChannel,
        "playerbots.spells": replies.Spells,
        "playerbots.state": replies.State,
        "playerbots.stats": replies.Stats,
        "playerbots.strategies": replies.Strategies,
        "playerbots.tally": census.Tally,
        "playerbots.target": replies.Target,
        "playerbots.travel": replies.Travel,
        "playerbots.who": replies.Who,
    },
    {(1, "playerbots.model"): _split_model},
)
