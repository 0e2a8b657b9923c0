"""Dictionaries of types, which are runs, and what they suggest for other units."""
