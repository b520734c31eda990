"""The mahjong tab's help."""

from console.shell.commands import keyed
from console.shell.pane import Section

HELP = (
    Section(
        "Riichi mahjong",
        [
            "Build four sets and a pair. A set is three alike, or a run of three in one suit. Each "
            "turn you draw a tile and discard one. One tile short, you are ready (tenpai), and "
            "win on your own draw (tsumo) or on a discard (ron).",
            keyed(
                "A win needs a yaku, a scoring pattern. The easiest: call nothing, and declare "
                "riichi ({riichi}) when ready. Others are three dragons alike, or no 1s, 9s "
                "or honours. You may call a discard to finish a set: pon (three alike), kan "
                "(four) or chi (a run, from the left only). That opens your hand and rules out "
                "riichi. Unsure? {advice} suggests a move and {follow} plays it."
            ),
            "Furiten: if you have discarded or just let go any tile that you wait on, you can win "
            "only on your own draw.",
        ],
    ),
    Section(
        "The table",
        legend=[
            (("5m", "bold tile_man on tile"), "m, p and s are the suits: characters, dots, bamboo"),
            (("E ", "bold tile_ink on tile"), "E S W N are winds; Wh Gr Rd are dragons"),
            (("4s*", "bold tile_sou on tile_dora"), "dora, one more han; the centre lists them"),
            (("5p", "bold tile on tile_red"), "a red five (r), also one more han; type it as 0p"),
            (("7s", "italic tile_sou on tile_dim"), "discarded as soon as it was drawn"),
            (("7s", "strike muted on felt"), "called by another seat"),
            (
                (" 7s ", "bold tile_sou on tile"),
                "turned: in a river, the riichi tile; in a meld, the called tile, which lies "
                "left, middle or right as its giver sits",
            ),
            (("7s", "bold tile_sou on tile_lit"), "the same kind as the tile under the cursor"),
            ("◂ ▸ ●", "the tile on offer, whose turn it is, and the advised discard"),
            (
                "cut pick away",
                "in the advice: a discard, its share of the advice, and how many useful draws you "
                "would then be from ready (shanten) / how many unseen tiles would help",
            ),
            ("win place", "the chance that you then win the hand, and your expected final place"),
            ("risk", "the chance that the tile deals in; → ↑ ← are the three other seats"),
        ],
    ),
    Section(
        "Advice and review",
        [
            keyed(
                "The advice was learnt from the games of Tenhou's Phoenix room, and sees only "
                "what you do. With it on, {details} shows every discard with its waits, their "
                "points and its risk to each seat. {advise} does so for a typed hand."
            ),
            keyed(
                "{review} reviews your last game, and {open} any log. The worst mistake comes "
                "first, {mistake next} goes to the next, and {try} plays on from there with "
                "the same wall. A rating of 100 is always as advised. {drill} quizzes you on "
                "the worst positions of many logs."
            ),
        ],
        legend=[
            ("discarded", "by that seat, or let go since its turn or riichi: it cannot win on it"),
            ("suji", "the tile three ranks away is safe, so no two-sided wait wins on this one"),
            ("wall", "all four of a neighbour are in sight, so no two-sided wait can hold it"),
            ("flush", "that seat's melds are of one suit"),
        ],
    ),
    Section(
        "Common yaku",
        ["Each adds han, and each han about doubles the score. Dora add han but are no yaku."],
        legend=[
            ("Riichi", "declared when ready with no calls, for a 1000-point stick"),
            ("Ippatsu", "a win within one turn of riichi"),
            ("Menzen tsumo", "your own draw, with no calls"),
            ("Pinfu", "no calls, four runs, a plain pair and a two-sided wait"),
            ("Chiitoitsu", "seven different pairs"),
            ("Tanyao", "only tiles from 2 to 8; calls are allowed, as in all below"),
            ("Yakuhai", "three of a dragon, of your seat's wind or of the round's"),
            ("Toitoi", "four sets of three alike"),
            ("Honitsu", "one suit and honours"),
            ("Sanshoku", "the same run in all three suits"),
        ],
    ),
    Section(
        "Ruleset",
        [
            "The sandbox plays Tenhou's rules: 25000 points, three red fives, open tanyao, ura and "
            "kan dora, ippatsu, double ron, no swap calls, abortive draws, nagashi mangan, and no "
            "double yakuman. The dealer repeats on a win or tenpai. The game ends below zero or "
            "after the last round, with no extension.",
            "A real MyMahjong server has no red fives, counts no dora, cannot score a ron or an "
            "open hand, and keeps the dealer after every draw. The table warns you of each.",
        ],
    ),
)
