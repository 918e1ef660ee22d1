"""Checking replies and documents, fixing them, and explaining each code."""
