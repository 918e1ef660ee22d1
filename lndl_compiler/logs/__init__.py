"""Logs of replies, a JSON record a line. Nothing here opens a file."""
