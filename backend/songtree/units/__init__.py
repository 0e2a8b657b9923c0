"""Units: listed, edited, imported and exported."""
