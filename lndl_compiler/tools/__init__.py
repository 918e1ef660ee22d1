"""Tool definitions, and the checking of calls against them."""
