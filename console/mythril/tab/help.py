"""The tab's help."""

from console.mythril.tab.log_view import KINDS
from console.shell.commands import keyed
from console.shell.pane import Section

HELP = (
    Section(
        "Mythril",
        (
            "Mythril is a card and resource game that takes commands and answers with screenshots, "
            "so that it can be tested from outside. This tab runs it, clicks its buttons and shows "
            "its screen after each click. The sandbox is a small stand-in with the same buttons.",
            keyed(
                "The screen's text is printed over its picture. {labels} picks a label to "
                "click, {find} finds text, {copy} copies it and {text} hides it."
            ),
            keyed(
                "The real game takes clicks only on its main buttons, unless it is started "
                "with --window. Then the mouse clicks and drags in it, {escape} closes a "
                "dialog or leaves combat, and :explore clicks every label to find a crash. "
                "{retry} restarts the game, and {restart-replay} also replays your steps."
            ),
            keyed(
                "Playing writes a test. {expect} checks the label picked with {labels}, or the "
                "log line picked with {log-lines}. {expect-picture} compares the screen, or a "
                "region from the crosshair. {script} edits the script and {save-script} saves it."
            ),
            keyed(
                "{run} runs a script, and {step} steps through one. {agent} gives a goal to "
                "Gemini CLI, if you have it, and you watch it work."
            ),
        ),
    ),
    Section(
        "The game's state",
        legend=(
            ("busy", "a command is running"),
            ("waiting", "it is inside a WAIT, so its silence is expected"),
            ("combat", "it takes only Attack and Defend, and is seen only with --window"),
            ("paused", "it takes no commands, but its window still works"),
            (("stalled", "bad"), "it runs but has stopped answering; the cause is named"),
            (("crashed", "bad"), "it has gone; its exit status and stderr are shown"),
        ),
    ),
    Section(
        "Legend",
        legend=(
            (("! asks", "warn"), "this button traps the game, so you are asked first"),
            ("┼", "the crosshair; its pixel and colour are under the picture"),
            (("?", "info"), "in the script, a check"),
            ("▸", "on the film, the screenshot that is shown"),
            ("◆", "on the film, the one that is marked to compare with"),
            *(((mark, style), f"in the log, {means}") for mark, style, means in KINDS.values()),
        ),
    ),
)
