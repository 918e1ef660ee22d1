"""Grammars that hold a model to replies that fit one target and its tools."""
