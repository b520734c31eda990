import pytest

from console import cli


@pytest.mark.parametrize(
    "line",
    [
        "",
        "--tab mahjong --seed 3 --team zappy --timeout=2",
        "--seed 3 sandbox zappy -p 0",
        "--timeout 2 zappy send 4242 --team red Look",
        "--theme light replay a.jsonl --tab zappy",
    ],
)
def test_flags_mean_the_same_with_and_without_the_commands_parsers(line):
    whole = vars(cli.build_parser().parse_args(line.split()))
    assert whole.items() <= vars(cli.parse(line.split())).items()


@pytest.mark.parametrize(
    ("line", "cause"),
    [("--seed x", "invalid int"), ("--tab", "expected one"), ("--seed 1 zapy", "'zapy'")],
)
def test_a_bad_flag_of_a_plain_start_is_named_under_the_usage(line, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.parse(line.split())
    error = capsys.readouterr().err
    assert cause in error
    assert "quarterdeck COMMAND ..." in error
