"""Riichi mahjong: the MyMahjong API, a table to play it on, and a server of our own."""
