"""Drafts: what a cut or faulty `OUT` gave, and the `EDIT` that amends it."""
