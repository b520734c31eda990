import asyncio
import sys
from pathlib import Path

from console.wire.journal import Journal
from console.zappy.check_ai.headless import judge
from console.zappy.check_ai.rules import RULES
from console.zappy.check_ai.trial import Setup
from console.zappy.sandbox.game import Game
from tests.support import run_cli

AI = [sys.executable, "-IS", str(Path(__file__).with_name("flawed_ai.py")), "{port}", "{team}"]
FLAWS = {
    "commands": ("misspells", "unknown resource 'fod'"),
    "limit-of-ten": ("floods", "at most ten"),
    "split-replies": ("reads-are-lines", "a byte at a time"),
    "message-in-ritual": ("messages-are-replies", "stay in step"),
    "eject-in-ritual": ("fears-eject", "ValueError: eject"),
    "full-team": ("ignores-ko", "no command after 'ko'"),
    "lost-server": ("hangs-on", "still running"),
}


async def findings(flaws):
    setups = {
        rule: Setup([*AI, flaw], "red", 100, None, 1, 3, Journal()) for rule, flaw in flaws.items()
    }
    return [each.finding for each in await asyncio.gather(*map(judge, setups, setups.values()))]


async def test_a_sound_ai_passes_and_each_flaw_fails_its_rule(monkeypatch):
    # Some twenty programs start at once.
    monkeypatch.setattr("console.zappy.check_ai.trial._START_SECONDS", 120)
    sound, flawed = await asyncio.gather(
        findings({rule: "none" for rule in RULES if rule != "survival"}),
        findings({rule: flaw for rule, (flaw, _) in FLAWS.items()}),
    )
    assert {finding.rule: finding.detail for finding in sound if finding.result != "pass"} == {}
    for finding in flawed:
        assert finding.result == "fail", finding
        assert FLAWS[finding.rule][1] in finding.detail


async def test_an_ai_that_crashes_passes_no_rule_on_what_it_sent_before():
    for finding in await findings({"commands": "crashes", "limit-of-ten": "crashes"}):
        assert (finding.result, "ValueError: out of turns" in finding.detail) == ("fail", True)


async def test_an_ai_that_always_stops_after_its_ritual_is_not_said_to_play_on():
    (finding,) = await findings({"eject-in-ritual": "ends-at-level-2"})
    assert (finding.result, "undisturbed" in finding.detail) == ("skip", True)


async def test_survival_takes_twice_the_starting_food(monkeypatch):
    async def verdict():
        return (
            await judge("survival", Setup([*AI, "misspells"], "red", 5000, None, 1, 3, Journal()))
        ).finding

    assert "it starve" in (await verdict()).detail
    monkeypatch.setattr(Game, "eat", lambda game, player: None)
    assert (await verdict()).result == "pass"


async def test_an_ai_that_never_connects_is_blamed_once_and_the_status_is_1():
    command = f"{sys.executable} -I -c 'exit(\"no port {{port}}\")'"
    run = await run_cli(
        "zappy", "check-ai", command, "--json", "--only", "joins", "--only", "death"
    )
    assert run.status == 1
    assert [(each["result"], each["cause"]) for each in run.objects] == [
        ("fail", ""),
        ("skip", "joins"),
    ]
    assert "exited with status 1 after printing 'no port" in run.objects[0]["detail"]


async def test_a_race_tabulates_each_ai_and_fails_if_one_never_joins():
    ais = "--ai", f"slow={' '.join(AI)} misspells", "--ai", f"absent={sys.executable} -IS -c pass"
    run = await run_cli("zappy", "race", *ais, "--games", 2, "--players", 1, "-f", 5000, "--json")
    games, totals = run.objects[:2], run.objects[2:]
    assert [(game["seed"], game["winner"]) for game in games] == [(1, None), (2, None)]
    assert games[0]["teams"]["slow"]["ending"].startswith("died out")
    assert [(each["ai"], each["games"], each["wins"]) for each in totals] == [
        ("slow", 2, 0),
        ("absent", 2, 0),
    ]
    assert (run.status, "absent never joined" in run.err) == (1, True)
