"""The one reading of JSON Schema, for assembly, decoding and the prompt."""
