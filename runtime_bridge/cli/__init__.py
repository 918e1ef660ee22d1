"""The `lndl-bridge` command."""
