"""Lines that are nearly Zappy, for property tests."""

_NUMBERS = ["0", "1", "2", "3", "8", "9", "10", "-1", "#0", "#1", "999999999999999999", "٣", ""]
_FORMS = """\
WELCOME|ok|ok|ko|dead|GRAPHIC|red|Elevation underway|Current level: N|N|N N|eject: N|eject N
message N, x|message N, qd_0000_aaaa_N_call_2_1.1.1.1.1.1.1_|[food N, sibur N]|[]|[,]
[player,food,,]|[player egg,linemate,sibur,phiras,,,,,]|Forward|Left|Right|Look|Inventory|Fork
Take food|Set sibur|Take|Broadcast x|Eject|Incantation|Connect_nbr|msz N N|bct N N N N N N N N N
tna red|pnw N N N N N red|ppo N N N N|ppo N|plv N N|pin N N N N N N N N N N|pex N|pbc N x|mct
pic N N N N N|pie N N N|pfk N|pdr N N|pgt N N|pdi N|enw N N N N|ebo N|edi N|sgt N|sst N|seg red
smg [b]\x1b[2J|suc|sbp"""
FORMS = _FORMS.replace("\n", "|").split("|")


def noise(rng, count):
    for _ in range(count):
        pieces = rng.choice(FORMS).split(" N")
        line = pieces[0] + "".join(f" {rng.choice(_NUMBERS)}{piece}" for piece in pieces[1:])
        data = (rng.choice(_NUMBERS) + line[1:] if pieces[0] == "N" else line).encode()
        yield data if rng.random() < 0.95 else data[: rng.randrange(9)] + rng.randbytes(3)
