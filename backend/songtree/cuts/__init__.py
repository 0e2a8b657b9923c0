"""The cut of a tree that a project's people share."""
