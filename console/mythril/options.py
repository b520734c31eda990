"""The Mythril tab's flags, profile keys and connect dialog. The headless commands share most."""

from console.tab_options import Option

TRANSPORTS = ("stdio", "tcp", "pipe", "direct")
SCREENSHOT_MODES = ("inline", "path")
GEMINI = "gemini"
GAME_HELP = "the command that starts the game, or tcp://HOST:PORT or pipe://NAME to attach to one"

LAUNCH = (
    Option("game-dir", "DIR", "the game's working directory", label="Folder"),
    Option(
        "transport",
        "KIND",
        "stdio, tcp, pipe or direct (default: ai_config.json's, else stdio)",
        choices=TRANSPORTS,
        label="Transport",
    ),
    Option(
        "window",
        "",
        "run the game on a private virtual display (Xvfb), with a real pointer and keys",
        False,
        "switch",
        label="Window",
    ),
    Option("screenshot-mode", "MODE", "inline (the default) or path", choices=SCREENSHOT_MODES),
    Option("tcp-port", "PORT", "where the game listens (default: 5555)", 0, "int"),
    Option("pipe-name", "NAME", "the game's named pipe (default: mythril_ai)"),
    Option("ai-config", "FILE", "default: ai_config.json, here or in the game's directory"),
    Option("start-timeout", "SECONDS", "how long a start may take (default: 30)", 30.0, "float"),
)
AGENT = (
    Option("agent-command", "COMMAND", "how to run Gemini CLI (default: gemini)", GEMINI),
    Option("agent-timeout", "SECONDS", "how long it may think (default: 300)", 300.0, "float"),
    Option("max-steps", "N", "the most commands an agent may give (default: 30)", 30, "int"),
)

OPTIONS = (
    Option("mythril", "COMMAND", GAME_HELP, label="Game"),
    *LAUNCH,
    Option(
        "graphics",
        "KIND",
        "how pictures are drawn: auto, kitty, sixel or blocks",
        "auto",
        choices=("auto", "kitty", "sixel", "blocks"),
    ),
    Option("no-text", "", "start without the screen's text over its picture", False, "switch"),
    Option("button", "LABEL", "list this button beside the game's own; repeats", (), "list"),
    *AGENT,
)
