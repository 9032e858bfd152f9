"""From a TOML file and a table to a game or a market."""
