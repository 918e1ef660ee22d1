"""Grammars for constrained decoding, which allow only replies that fit a target and its tools."""
