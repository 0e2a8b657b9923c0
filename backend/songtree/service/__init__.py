"""All that needs a database. docs/architecture.md shows its layers."""
