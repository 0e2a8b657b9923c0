"""Tables coming into a project, for the first time or again."""
