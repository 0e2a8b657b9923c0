"""Runs: queued, executed and read."""
