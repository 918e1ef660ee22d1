"""The rounds of a turn, without I/O: what a reply amounts to, and what comes next."""
