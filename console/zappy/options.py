"""The Zappy tab's flags, profile keys and connect dialog."""

from console.tab_options import Option

DEFAULT_PORT = 4242
DEFAULT_TEAM = "red"

OPTIONS = (
    Option("zappy", "ADDRESS", "a Zappy server, as host:port", label="Address"),
    Option("team", "NAME", "the team to join; GRAPHIC only watches", DEFAULT_TEAM, label="Team"),
    Option("scenario", "FILE", "start the sandbox from this scenario, and watch it"),
    Option(
        "race", "NAME=COMMAND", "watch this AI, or `autopilot`, race the others given", [], "list"
    ),
    Option("race-players", "N", "processes to start of each AI in a race", 6, "int"),
)
