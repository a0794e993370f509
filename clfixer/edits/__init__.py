"""Edits, their conflicts, and the helper functions that they call."""
