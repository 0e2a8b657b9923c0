"""The record of every edit, and undo."""
