"""Recordings, with their metadata, pictures and sound."""
