"""Everything that the bridge writes to a model."""
