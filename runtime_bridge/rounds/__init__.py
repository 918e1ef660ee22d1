"""The logic of a turn's rounds, without I/O: judging each reply, and choosing the next step."""
