"""Runs the same tasks under two tool-calling setups (arms), and compares cost and accuracy."""
