"""A mahjong server that speaks the MyMahjong API and keeps to the rules."""
