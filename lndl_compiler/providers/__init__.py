"""Where each provider puts a reply's text, and what says that it was cut. Plain data only."""
