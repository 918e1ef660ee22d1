"""Writes the system prompt, and makes text safe to send to a provider."""
