"""Projects, their archives and the demo."""
