"""Label sets and how they compare."""
