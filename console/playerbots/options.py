"""The playerbots tab's flags, profile keys and connect dialog."""

from console.tab_options import Option

OPTIONS = (
    Option("playerbots", "ADDRESS", "a playerbots server (default: the sandbox)", label="Address"),
    Option("master", "NAME", "the player in whose name orders are given", label="Master"),
    Option("bot", "NAME", "add this bot, by name or GUID, to the roster; repeats", (), "list"),
    Option("read-only", "", "forbid all orders to bots", False, "switch"),
    Option("poll-budget", "N", "queries a second (default: 50)", 50, "int"),
    Option("sandbox-bots", "N", "how many bots the sandbox has (default: 10)", 10, "int"),
)
