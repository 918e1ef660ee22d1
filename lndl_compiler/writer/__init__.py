"""Writes values and calls as replies."""
