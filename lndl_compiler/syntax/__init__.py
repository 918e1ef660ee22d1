"""Scans and parses LNDL text into an AST, using a Lark grammar."""
