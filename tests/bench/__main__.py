"""Runs the benchmarks of the console as a whole, one after another."""

from tests.bench import screen, wire

screen.main()
wire.main()
