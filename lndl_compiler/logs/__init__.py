"""Reads and summarizes logs of replies. The caller opens the log files."""
