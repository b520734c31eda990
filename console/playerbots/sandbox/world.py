"""The simulation. A bot's time advances only when it is asked about, so an idle world is free."""

import math
import random
import time
from collections.abc import Callable

from console.playerbots.sandbox import characters, roaming
from console.playerbots.sandbox.actors import BAG_SLOTS, TICK, Bot, Creature, Spot

LONGEST_CATCH_UP = 80
SIGHT = 45
PORTAL_TICKS = 240
# Places lie wider than they are high, as a terminal does.
ROUTE_WEST, ROUTE_NORTH = 55, 24


class World:
    def __init__(
        self, count: int, seed: int | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._clock, self._started = clock, clock()
        self._dice = random.Random(seed)
        self.home = characters.ZONES[0]
        self.master = self._route(0)
        self._master_steps = self._party_tick = 0
        self._selection = Creature("", self.master, 0)
        self.bots = [self._spawn(guid) for guid in range(1, count + 1)]
        self.party = [bot for bot in self.bots if bot.in_party]
        self.alts = [self._spawn(characters.MASTER_GUID + n) for n in (1, 2)]
        self.by_name = {bot.name.casefold(): bot for bot in (*self.bots, *self.alts)}
        self.by_guid = {str(bot.guid): bot for bot in self.by_name.values()}
        self.on_speech: Callable[[Bot, str, bool], None] | None = None
        """Hears what a bot tells the master, and whether it is a failure."""

    @property
    def seconds(self) -> float:
        return self._clock() - self._started

    def tell_master(self, bot: Bot, text: str, failed: bool = False) -> None:
        if bot.in_party and self.on_speech:
            self.on_speech(bot, text, failed)

    def teleport(self, bot: Bot, zone: characters.Zone, spot: Spot) -> None:
        bot.zone, bot.spot = zone, spot
        bot.target = bot.destination = None
        bot.errand, bot.travel_goal, bot.landing = False, "", None
        freed = dict.fromkeys(characters.STUCK, "roams") | {"snagged": "party"}
        bot.part = freed.get(bot.part, bot.part)

    def leave_party(self, bot: Bot) -> None:
        if bot.in_party:
            self.party.remove(bot)
            bot.in_party, bot.tick = False, self._party_tick
            bot.part = "roams" if bot.part == "party" else bot.part
        bot.reset_strategies()

    def join_party(self, bot: Bot) -> None:
        if not bot.in_party:
            bot.in_party, bot.doing, bot.thinks_at = True, "", 0
            self.party.append(bot)
        bot.reset_strategies()
        self.teleport(bot, self.home, self.place_by_master(bot))
        self.tell_master(bot, "Hello")

    def log_in(self, bot: Bot, wanted: bool) -> str:
        """Log one of the master's own characters in or out, and say what the server would."""
        if bot.online == wanted:
            return "player already logged in" if wanted else "player is offline"
        if bot not in self.alts:
            return "not your bot"
        bot.online = wanted
        if wanted:
            self.join_party(bot)
        return "ok"

    def selection(self) -> Creature:
        """The creature that the master has selected."""
        if self._selection.hp <= 0 or self._selection.spot.distance(self.master) > SIGHT:
            spot = self.master.offset(self._dice.uniform(0, math.tau), 22)
            self._selection = Creature(self._dice.choice(self.home.creatures), spot)
        return self._selection

    def sees_master(self, bot: Bot) -> bool:
        return bot.zone is self.home and bot.spot.distance(self.master) <= SIGHT

    def place_by_master(self, bot: Bot) -> Spot:
        return self.master.offset(bot.guid * math.tau / 6, 7)

    def catch_up(self, bot: Bot) -> None:
        now = int(self.seconds / TICK)
        for tick in range(max(self._party_tick, now - LONGEST_CATCH_UP), now):
            self._move_master()
            for member in tuple(self.party):
                self._think(member, tick)
        self._party_tick = now
        if not bot.in_party:
            if bot.part == "portals" and now // PORTAL_TICKS > bot.tick // PORTAL_TICKS:
                self.change_map(bot)
            start = max(bot.tick, now - LONGEST_CATCH_UP)
            if start > bot.tick and self._roams(bot):
                roaming.skip(bot, start - bot.tick, start)
            for tick in range(start, now):
                self._think(bot, tick)
            bot.tick = now

    def change_map(self, bot: Bot) -> None:
        """As a battleground does, which also resets the bot's strategies."""
        bot.zone = characters.ZONES[(characters.ZONES.index(bot.zone) + 1) % len(characters.ZONES)]
        bot.spot = Spot(bot.zone.x, bot.zone.y)
        bot.target = bot.destination = None
        bot.errand = False
        bot.reset_strategies()

    def _route(self, steps: int) -> Spot:
        angle = steps * 3.5 * TICK / ROUTE_WEST
        north, west = ROUTE_NORTH * math.cos(angle), ROUTE_WEST * math.sin(angle)
        return Spot(self.home.x + north, self.home.y + west)

    def _move_master(self) -> None:
        if not any(bot.target for bot in self.party):
            self._master_steps += 1
            self.master = self._route(self._master_steps)

    def _spawn(self, guid: int) -> Bot:
        name, description, part = characters.character(guid)
        dice = random.Random(self._dice.random())
        zone = (
            self.home
            if guid < len(characters.NAMED)
            else characters.ZONES[guid % len(characters.ZONES)]
        )
        reach = 80 if guid <= len(characters.NAMED) else 500
        spot = Spot(zone.x + dice.uniform(-reach, reach) / 3, zone.y + dice.uniform(-reach, reach))
        bot = Bot(guid, name, description, part, zone, spot, dice, name in characters.PARTY)
        bot.online = guid < characters.MASTER_GUID
        if not bot.in_party:
            bot.level = 20 + guid * 7 % 61
        bot.experience = guid * 45 % 100
        bot.reset_strategies()
        bot.copper, bot.gearscore = dice.randrange(500, 400_000), dice.randrange(1500, 2400)
        bot.bags = {"Homing Stone": 1, "Linen Scrap": 12, "Healing Draught": 5, characters.JUNK: 3}
        bot.quests = {characters.QUESTS[0]: False, characters.QUESTS[1]: guid % 2 == 1}
        if part == "party":
            bot.spot = self.place_by_master(bot)
        elif part == "snagged":
            bot.spot = Spot(zone.x, zone.y - ROUTE_WEST - SIGHT - 5)
        elif part == "frozen":
            bot.spot = bot.landing = Spot(zone.x - 90, zone.y + 210)
        elif part == "wedged":
            bot.destination = spot.offset(dice.uniform(0, math.tau), dice.uniform(10, 70))
        elif part == "locked":
            bot.target = Creature(zone.creatures[0], spot.offset(0, 10))
        elif part == "abandoned":
            bot.part, bot.trace = "roams", "|--- AI Tick ---|A:reach melee - FAILED" * 4
        elif part == "dead":
            bot.hp = 0
        elif part == "laden":
            bot.bags[characters.JUNK], bot.durability = 5 * BAG_SLOTS, 6
        elif part == "fumbling":
            bot.hp = 18
        return bot

    def _think(self, bot: Bot, tick: int) -> None:
        if not bot.online:
            return
        thinks = tick >= bot.thinks_at
        if thinks:
            waiting, bot.waiting = bot.waiting, {}
            for carry_out in waiting.values():
                carry_out()
        if tick % 4 == 0 and bot.hp > 0 and bot.in_party:
            bot.log_idling()
        if bot.hp <= 0:
            if bot.part == "roams" and tick % 120 == bot.guid % 120:
                bot.hp = 50
        elif bot.part not in characters.STUCK:
            self._live(bot, tick, thinks)
        if thinks:
            bot.thinks_at = tick + roaming.ticks_between_thoughts(bot)

    def _live(self, bot: Bot, tick: int, thinks: bool) -> None:
        if bot.landing:
            roaming.fly(bot, bot.landing)
        elif bot.target:
            self._fight(bot, bot.target, tick)
        elif bot.errand and bot.destination:
            bot.errand = not bot.walk(bot.destination)
            roaming.ambush(bot)
        elif bot.part == "fumbling":
            if tick % 4 == 0:
                bot.log("food", "FAILED")
                bot.log_idling()
        elif self._roams(bot):
            bot.hp = min(100, bot.hp + (1 if bot.doing == "eat" else 0.15))
            if thinks:
                roaming.decide(bot, tick)
        else:
            self._idle(bot, tick)

    def _roams(self, bot: Bot) -> bool:
        return (
            bot.part == "roams" and "new rpg" in bot.lists["nc"] and "stay" not in bot.lists["nc"]
        )

    def _idle(self, bot: Bot, tick: int) -> None:
        active = bot.lists["nc"]
        if "food" in active:
            bot.hp = min(100, bot.hp + 1)
        if "stay" in active:
            return
        if "grind" in active and "passive" not in active:
            if bot.hp > 70 and bot.dice.random() < 0.04:
                home = bot.spot.bearing(Spot(bot.zone.x, bot.zone.y))
                spot = bot.spot.offset(home + bot.dice.uniform(-2, 2), 20)
                bot.target = Creature(bot.dice.choice(bot.zone.creatures), spot)
        elif "follow" in active and bot.in_party and bot.zone is self.home:
            bot.walk(self.place_by_master(bot))
            if tick % 8 == 0:
                bot.log("follow")

    def _fight(self, bot: Bot, enemy: Creature, tick: int) -> None:
        if enemy.hp <= 0 or "passive" in bot.lists["co"]:
            bot.target = None
            if bot.doing != "ambushed":
                bot.destination = bot.spot
            if self._roams(bot):
                roaming.won(bot, tick)
            if enemy.hp <= 0 and "loot" in bot.lists["nc"] and bot.bags_free > 4:
                bot.bags[characters.JUNK] = bot.bags.get(characters.JUNK, 0) + 1
                bot.log("loot")
            return
        if bot.part == "snagged" and bot.spot.distance(enemy.spot) > 6:
            bot.target = None
            bot.log("reach melee", "FAILED")
            return
        reached = bot.doing == "ambushed" or bot.walk(enemy.spot.offset(bot.guid * math.tau / 6, 5))
        if reached and tick % 4 == 0:
            self._trade_blows(bot, enemy)

    def _trade_blows(self, bot: Bot, enemy: Creature) -> None:
        allies = [ally for ally in self.party if ally.target is enemy] or [bot]
        hurt = min(allies, key=lambda ally: ally.hp)
        bot.facing = bot.spot.bearing(enemy.spot)
        if bot.role == "heal" and hurt is not bot and hurt.hp < 60:
            hurt.hp += 14
            bot.log("mend")
        else:
            enemy.hp = max(0, enemy.hp - bot.dice.uniform(7, 11) / len(allies) ** 0.8)
            bot.log(characters.SPELLS[bot.role][0].lower())
        blow = bot.dice.uniform(2, 9 if bot.role == "tank" else 6)
        if not bot.in_party and bot.dice.random() < 0.02:
            blow += 45
        bot.hp = max(0, bot.hp - blow)
        bot.durability = max(min(bot.durability, 40), bot.durability - 0.05)
        if bot.hp == 0:
            bot.target = bot.destination = None
