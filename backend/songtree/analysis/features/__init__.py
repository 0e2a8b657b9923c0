"""From samples to feature frames (Butler 5.2; Adi et al. 3.2)."""
