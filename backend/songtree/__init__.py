"""Discover the repertoire in sound recordings with hidden Markov models."""
