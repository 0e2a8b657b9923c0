"""Butler's three ways of clustering with hidden Markov models (3.2)."""
