"""The compiled best response, and the state of play."""
