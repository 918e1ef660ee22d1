"""Interprets JSON Schema in one place, for assembly, decoding and the prompt."""
