"""The running of a turn: calling the host's model, tools and hooks, and waiting for them."""
