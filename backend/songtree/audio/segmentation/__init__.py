"""Finding units: `resolve` turns settings into a rule for one recording, `segment` applies it."""

from songtree.audio.segmentation.batch import find_in
from songtree.audio.segmentation.finding import Preview, preview, segment
from songtree.audio.segmentation.resolving import resolve
from songtree.audio.segmentation.settings import Rule, SegmentSettings

__all__ = ["Preview", "Rule", "SegmentSettings", "find_in", "preview", "resolve", "segment"]
