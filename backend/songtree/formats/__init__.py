"""Annotation tables in and out."""
