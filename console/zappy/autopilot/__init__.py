"""Plans that play for a player, from what that player is told alone."""
