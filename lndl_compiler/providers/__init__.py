"""Finds a reply's text and finish reason in each provider's responses, given as plain data."""
