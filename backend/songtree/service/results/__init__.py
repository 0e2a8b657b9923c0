"""What runs were given and what they left, read back."""
