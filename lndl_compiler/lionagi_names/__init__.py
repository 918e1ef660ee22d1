"""The names that lionagi has too, for programs that move from it."""
