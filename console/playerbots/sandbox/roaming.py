"""How a bot with no master spends its day. Times and odds follow upstream's roaming AI."""

import math

from console.playerbots.sandbox import characters
from console.playerbots.sandbox.actors import TICK, Bot, Creature, Spot

FLIGHT = 32 * TICK
# What an idle bot does next, by weight. Only `hunt` and `wander` move it over the ground.
CHOICES = {"hunt": 50, "wander": 30, "cast": 6, "rest": 4, "town": 4, "fly": 4, "hearth": 2}
SECONDS = {"loot": 2, "eat": 18, "cast": 3, "hearth": 10, "rest": 30, "town": 30}
AMBUSH_CHANCE = 0.01
KILLS_A_LEVEL = 50


def inn(zone: characters.Zone) -> Spot:
    return Spot(zone.x + 40, zone.y)


def ticks_between_thoughts(bot: Bot) -> int:
    if bot.in_party:
        return 1
    least, most = (0.5, 0.5) if bot.target else (2, 20) if bot.doing == "town" else (1, 3)
    return round(bot.dice.uniform(least, most) / TICK)


def begin(bot: Bot, doing: str, tick: int) -> None:
    bot.doing, bot.until = doing, tick + round(SECONDS.get(doing, 0) / TICK)


def won(bot: Bot, tick: int) -> None:
    bot.experience += 100 // KILLS_A_LEVEL
    if bot.experience >= 100 and bot.level < 80:
        bot.level, bot.experience = bot.level + 1, 0
    begin(bot, "eat" if bot.hp < 70 else "loot", tick)


def decide(bot: Bot, tick: int) -> None:
    """Choose what to do next. As on the real server, the last destination is not cleared."""
    if tick < bot.until:
        return
    if bot.doing == "hearth":
        bot.spot = inn(bot.zone)
    (doing,) = bot.dice.choices(list(CHOICES), list(CHOICES.values()))
    begin(bot, "eat" if bot.hp < 70 else doing, tick)
    homeward = bot.spot.bearing(Spot(bot.zone.x, bot.zone.y)) + bot.dice.uniform(-2, 2)
    if bot.doing == "hunt":
        bot.target = Creature(bot.dice.choice(bot.zone.creatures), bot.spot.offset(homeward, 20))
    elif bot.doing == "wander":
        bot.destination, bot.errand = bot.spot.offset(homeward, bot.dice.uniform(20, 70)), True
    elif bot.doing == "fly":
        bot.landing = bot.spot.offset(homeward, bot.dice.uniform(400, 1200))


def ambush(bot: Bot) -> None:
    """A bot that is attacked on its way fights where it stands, short of its destination."""
    if bot.doing == "wander" and bot.dice.random() < AMBUSH_CHANCE:
        bot.target = Creature(bot.dice.choice(bot.zone.creatures), bot.spot)
        bot.doing, bot.errand = "ambushed", False


def fly(bot: Bot, landing: Spot, ticks: int = 1) -> None:
    if bot.spot.distance(landing) <= FLIGHT * ticks:
        bot.spot, bot.landing = landing, None
    else:
        bot.spot = bot.spot.offset(bot.spot.bearing(landing), FLIGHT * ticks)


def skip(bot: Bot, ticks: int, tick: int) -> None:
    """Stand in for a long time that is not simulated, in which the bot got somewhere else."""
    if bot.landing:
        fly(bot, bot.landing, ticks)
    elif (tick - bot.until) * TICK > 20:
        bot.spot = bot.spot.offset(bot.dice.uniform(0, math.tau), bot.dice.uniform(2, 20))
        bot.destination, bot.errand, bot.target, bot.hp = bot.spot, False, None, max(bot.hp, 80)
