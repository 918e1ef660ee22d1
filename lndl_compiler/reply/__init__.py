"""Finds the LNDL in a reply, among prose, reasoning, fences and other markup."""
