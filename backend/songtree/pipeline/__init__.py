"""From units of sound to results: what the front door and the workers call."""
