"""The playerbots tab's flags, profile keys and connect dialog."""

from console.tab_options import Option

DEFAULT_PORT, SOAP_PORT, REALM_PORT = 8888, 7878, 3724

ROUTE_OPTIONS = (
    Option("soap", "ADDRESS", "the server's SOAP port, for names and remedies", label="SOAP"),
    Option("realm", "ADDRESS", "its logon server, for orders by chat", label="Realm"),
    Option(
        "account",
        "NAME",
        "a GM account kept for the console: logging in ends its other login",
        label="Account",
    ),
    Option("character", "NAME", "that account's character, which whispers", label="Character"),
    Option("bot-accounts", "PREFIX", "what bots' accounts start with (default: rndbot)", "rndbot"),
)
OPTIONS = (
    Option("playerbots", "ADDRESS", "a playerbots server (default: the sandbox)", label="Address"),
    *ROUTE_OPTIONS,
    Option("master", "NAME", "the player in whose name orders are given", label="Master"),
    Option("bot", "NAME", "add this bot, by name or GUID, to the roster; repeats", (), "list"),
    Option("read-only", "", "forbid all orders to bots", False, "switch"),
    Option("allow-plain-soap", "", "let SOAP carry the password off loopback", False, "switch"),
    Option("poll-budget", "N", "queries a second (default: 50)", 50, "int"),
    Option("sandbox-bots", "N", "how many bots the sandbox has (default: 10)", 10, "int"),
    Option("sandbox-stock", "", "make the sandbox a stock server, with chat", False, "switch"),
)
