"""The names under which a recording stores the mahjong model's records. A name never changes."""

from console.history.saved_state import Stored
from console.mahjong import model, protocol
from console.mahjong.game import mjai, record, result, table

STORED = Stored(
    {
        "mahjong.ankan": mjai.Ankan,
        "mahjong.chi": mjai.Chi,
        "mahjong.dahai": mjai.Dahai,
        "mahjong.daiminkan": mjai.Daiminkan,
        "mahjong.discard": table.Discard,
        "mahjong.dora": mjai.Dora,
        "mahjong.draw": mjai.Draw,
        "mahjong.end-game": mjai.EndGame,
        "mahjong.end-kyoku": mjai.EndKyoku,
        "mahjong.game-record": record.GameRecord,
        "mahjong.hora": mjai.Hora,
        "mahjong.kakan": mjai.Kakan,
        "mahjong.meld": table.Meld,
        "mahjong.model": model.Model,
        "mahjong.move": protocol.Move,
        "mahjong.nukidora": mjai.Nukidora,
        "mahjong.pon": mjai.Pon,
        "mahjong.prompt": model.Prompt,
        "mahjong.reach": mjai.Reach,
        "mahjong.reach-accepted": mjai.ReachAccepted,
        "mahjong.request": model.PendingRequest,
        "mahjong.result": result.Result,
        "mahjong.rules": table.Rules,
        "mahjong.ryukyoku": mjai.Ryukyoku,
        "mahjong.seat": table.Seat,
        "mahjong.start-game": mjai.StartGame,
        "mahjong.start-kyoku": mjai.StartKyoku,
        "mahjong.table": table.Table,
        "mahjong.value": result.Value,
        "mahjong.win": result.Win,
    }
)
