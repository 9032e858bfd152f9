"""The visual server. Only `server`, `gate` and `page` know of Solara."""
