"""Hidden Markov models with one diagonal Gaussian a state (Butler 3.1 and appendix A)."""
