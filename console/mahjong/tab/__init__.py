"""The mahjong tab's commands and drawing."""
