"""Runs the same tasks under two loops, and reports what each spent and got right."""
