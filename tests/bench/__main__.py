"""Runs the benchmarks of speed, one after another."""

from tests.bench import (
    diff,
    mahjong_table,
    mythril_pictures,
    playerbots_fleet,
    screen,
    wire,
    zappy_sandbox,
)

screen.main()
wire.main()
diff.main()
playerbots_fleet.main()
mythril_pictures.main()
zappy_sandbox.main()
mahjong_table.main()
