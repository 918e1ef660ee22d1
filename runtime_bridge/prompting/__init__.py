"""The system prompt, and text in a form that a provider takes."""
