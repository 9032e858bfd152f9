"""The game played round by round, as a Mesa model."""
