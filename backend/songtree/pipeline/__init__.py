"""From spans of audio to results: what the command line, the workers and notebooks call."""
