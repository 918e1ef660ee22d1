"""The `lndl` command. This is the only part of the compiler that reads files."""
