"""Plays a sandbox game again on riichienv, from the same walls, and lists where they differ."""

import json

import riichienv

from console.mahjong.game import mjai
from console.mahjong.game.tiles import INDEX, in_order, is_red, plain
from console.mahjong.logs.reader import walk
from console.mahjong.protocol import Event, names_of
from console.wire.safe_json import decode_json

QUIET = (mjai.Dora, mjai.ReachAccepted, mjai.EndKyoku, mjai.EndGame)


def numbered_wall(state):
    """riichienv numbers the 136 tiles, and a red five is the first of its kind."""
    hands = [names_of(state.players[(state.dealer + step) % 4].hand.tiles) for step in range(4)]
    dealt = [t for at in (0, 4, 8, 12) for hand in hands for t in hand[:13][at : at + 4]]
    tiles = [*dealt, hands[0][13], *names_of(state.wall.tiles), *names_of(state.dead_wall)[::-1]]
    copies = {kind: [0, 1, 2, 3][kind in ("5m", "5p", "5s") :] for kind in INDEX}
    return [4 * INDEX[t] + (0 if is_red(t) else copies[plain(t)].pop()) for t in tiles]


def find(observation, step):
    wanted = json.loads(mjai.to_lines([step])) if step else {"type": "none"}
    for action in observation.legal_actions():
        offered = json.loads(action.to_mjai())
        if offered["type"] != wanted["type"]:
            continue
        if wanted["type"] == "dahai" and offered["pai"] != wanted["pai"]:
            continue
        consumed = [in_order(each.get("consumed", ())) for each in (offered, wanted)]
        if wanted["type"] == "kakan" and offered["pai"] != wanted["pai"]:
            continue
        if wanted["type"] == "kakan" or consumed[0] == consumed[1]:
            return action
    return None


def claims_in(steps):
    if steps and isinstance(steps[0], mjai.Ryukyoku) and steps[0].reason == "triple_ron":
        return dict.fromkeys(range(4), mjai.Hora(0, 0, (0,) * 4))
    claims = {}
    while steps and isinstance(steps[0], mjai.Chi | mjai.Hora):
        step = steps.pop(0)
        claims[step.actor] = step
    return claims


def referee_hand(state, hand):
    """("illegal" or "payment", what differed), or None."""
    env = riichienv.RiichiEnv(game_mode="4p-red-half", rule=riichienv.GameRule.default_tenhou())
    waiting = env.reset(
        oya=state.dealer,
        wall=numbered_wall(state),
        round_wind=(state.round_number - 1) // 4,
        scores=[player.score for player in state.players],
        honba=state.honba,
        kyotaku=state.riichi_sticks,
    )
    steps = [step for _, step in hand.moves if not isinstance(step, QUIET)]
    while not (ends := [e for e in env.mjai_log if e["type"] in ("hora", "ryukyoku")]):
        if env.phase == riichienv.Phase.WaitResponse:
            wanted = claims_in(steps)
        else:
            if steps and isinstance(steps[0], mjai.Draw):
                draw = steps.pop(0)
                theirs = next(e for e in reversed(env.mjai_log) if e["type"] == "tsumo")
                if (draw.actor, draw.pai) != (theirs["actor"], theirs["pai"]):
                    return "illegal", f"{draw} is not {theirs}"
            if not steps:
                return "illegal", "the hand ended too soon"
            step = steps.pop(0)
            wanted = {getattr(step, "actor", env.current_player): step}
        actions = {seat: find(seen, wanted.get(seat)) for seat, seen in waiting.items()}
        if None in actions.values() or (len(wanted) < 4 and wanted.keys() - actions.keys()):
            return "illegal", f"{wanted} is not allowed"
        waiting = env.step(actions)
    if any(not isinstance(step, mjai.Ryukyoku) for step in steps):
        return "illegal", f"the hand went on with {steps[0]}"
    paid = tuple(map(sum, zip(*(end["deltas"] for end in ends), strict=True)))
    result = hand.result()
    return None if paid == result.deltas else ("payment", f"{result.deltas} against {paid}")


def referee(game):
    """The number of hands, and (hand, kind, what differed) for each that differs."""
    events = (decode_json(line, Event) for line in game.history)
    deals = [event.typed().state for event in events if event.name == "start_kyoku"]
    hands = walk(game.log()).hands
    verdicts = [(hand, referee_hand(deal, hand)) for deal, hand in zip(deals, hands, strict=True)]
    return len(hands), [(hand, *verdict) for hand, verdict in verdicts if verdict]
