"""Runs a turn: calls the host's model, tools and hooks, and waits for them."""
