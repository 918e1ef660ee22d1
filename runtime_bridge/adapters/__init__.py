"""A module for each outside runtime, each behind the extra of the same name."""
