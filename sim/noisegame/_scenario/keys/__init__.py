"""The scenario keys, a module per group of sections."""
