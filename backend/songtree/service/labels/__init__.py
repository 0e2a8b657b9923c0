"""Giving and changing labels, and the phrases that go with them."""
