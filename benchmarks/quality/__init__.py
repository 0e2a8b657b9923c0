"""Our clusters beside those of the papers' recipe and of today's usual methods, on real sounds."""
