"""The names under which a recording stores the playerbots model's records. A name never changes."""

from console.history.saved_state import Stored
from console.playerbots import model, protocol
from console.playerbots.chat import packets
from console.playerbots.chat.channel import ChatChannel
from console.playerbots.chat.conversation import Exchange as ChatExchange
from console.playerbots.fleet import bot, census, characters
from console.playerbots.port import channel, replies
from console.playerbots.soap.channel import SoapChannel
from console.playerbots.soap.protocol import Command, ServerInfo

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
        "playerbots.delivered": replies.Delivered,
        "playerbots.exchange": protocol.Exchange,
        "playerbots.health": replies.Health,
        "playerbots.inventory": replies.Inventory,
        "playerbots.item": replies.Item,
        "playerbots.message": packets.Message,
        "playerbots.model": model.Model,
        "playerbots.order": bot.Order,
        "playerbots.point": replies.Point,
        "playerbots.port-channel": channel.PortChannel,
        "playerbots.position": replies.Position,
        "playerbots.problem": bot.Problem,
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
    }
)
