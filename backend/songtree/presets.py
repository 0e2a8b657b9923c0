"""The names of the presets, shared by segmentation and clustering."""

from typing import Literal

Preset = Literal[
    "auto",
    "humpback",
    "beluga",
    "orca",
    "songbird",
    "speech",
    "butler-whale",
    "butler-speech",
    "adi-beluga",
]
