"""Reads a reply while the model is still writing it."""
