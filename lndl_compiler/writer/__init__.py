"""Writes values and calls as replies."""

from .replies import Writer, dumps

__all__ = ["Writer", "dumps"]
