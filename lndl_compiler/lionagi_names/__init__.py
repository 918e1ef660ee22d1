"""lionagi's public names, for programs that migrate from lionagi."""
