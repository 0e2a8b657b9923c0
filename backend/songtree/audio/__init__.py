"""Decoding, spectrograms, segmentation and playback clips."""
