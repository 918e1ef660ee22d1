"""Runs LNDL rounds inside a host's own agent loop."""
