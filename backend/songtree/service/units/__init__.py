"""Units, listed and edited."""
