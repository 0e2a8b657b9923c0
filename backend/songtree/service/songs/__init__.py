"""Phrases, themes and the likeness of songs, for a label set."""
