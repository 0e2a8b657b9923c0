"""What a user can ask of a clustering, and the recipe that it is resolved to."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from songtree.analysis.features import shape
from songtree.presets import Preset

ClusterMethod = Literal["agglomerative", "divisive", "k-models"]
FeatureKind = Literal["shape", "mel", "spectrogram", "cepstra", "mfcc", "greenwood", "ica", "pca"]
Normalisation = Literal["none", "mean", "mean-and-variance"]
Topology = Literal["ergodic", "left-to-right"]
Linkage = Literal["average", "complete", "single", "ward", "neighbours"]
Reassignment = Literal["forward", "viterbi"]
Founders = Literal["spread", "random"]
SplitRule = Literal["gain", "per-frame", "per-unit"]
KRule = Literal["separation", "bic", "dissimilarity"]

MAX_K = 1000
MAX_STATES = 30
MAX_DIMENSIONS = 50
_MAX_HZ = 1_000_000


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


# Each option is described once, for both the overrides and the recipe.
_PRESET = Field(
    title="Kind of sound",
    description="Sets the band, the time scale and the models. Automatic measures your units. "
    "The presets named after Butler and Adi are those papers' recipes, unchanged.",
)
_METHOD = Field(
    title="Method",
    description="Agglomerative joins the most alike units first. Divisive splits the whole set "
    "again and again. K-models sorts units into a fixed number of types.",
)
_SEED = Field(title="Seed", description="The same seed always gives the same result.")
_K_RULE = Field(
    title="Rule for the number of types",
    description="Used when you give no number: how far types stand apart (separation), how well "
    "their models fit (BIC), or how well two halves of the data agree (dissimilarity).",
)
_FEATURES = Field(
    title="Features",
    description="How each moment of sound is described. Shape: the outline of the spectrum, the "
    "slope of the pitch, and timing. Mel: the main patterns of a mel "
    "spectrogram. Spectrogram: 50 even bands; PCA and ICA: its main or its independent patterns. "
    "Cepstra, MFCC and Greenwood: the outline of the spectrum on an even scale, on that of human "
    "hearing, or on that of your species' hearing.",
)
_DIMENSIONS = Field(
    title="Numbers per moment",
    description="How many features describe each moment. A plain spectrogram keeps all its bands, "
    "and Shape adds eight for slope and timing.",
)
_DELTAS = Field(
    title="Rates of change",
    description="0 describes each moment alone, 1 adds how fast it changes (deltas), and 2 adds "
    "how that change speeds up (accelerations).",
)
_NORMALISATION = Field(
    title="Level each unit",
    description="Removes each unit's own average, or its average and its spread, from every "
    "feature. This hides differences of equipment, and some differences of call with them.",
)
_REMOVE_NOISE = Field(
    title="Remove steady noise",
    description="Subtracts each recording's background, and makes loud and faint units alike.",
)
_SET_ASIDE = Field(
    title="Set junk aside",
    description="Leaves out units that hold only background noise or are unlike every other unit, "
    "so that they do not use up types. They are listed with the reason.",
)
_LOW = Field(title="Lowest frequency (Hz)", description="Sound below this is ignored.")
_HIGH = Field(
    title="Highest frequency (Hz)",
    description="Sound above this is ignored. Units whose sample rate is under twice this are "
    "set aside.",
)
_WINDOW = Field(
    title="Window (s)",
    description="The length of one spectrogram slice. Longer shows pitch better, and timing worse.",
)
_HOP = Field(title="Step (s)", description="The time from one spectrogram slice to the next.")
_HEARING_LOW = Field(
    title="Lowest frequency heard (Hz)",
    description="The bottom of the species' hearing range, for Greenwood features.",
)
_HEARING_HIGH = Field(
    title="Highest frequency heard (Hz)",
    description="The top of the species' hearing range, for Greenwood features.",
)
_STATES = Field(
    title="Parts per sound",
    description="How many different parts (states) a model can tell apart within one sound.",
)
_TOPOLOGY = Field(
    title="Order of parts",
    description="Left-to-right: the parts come in a fixed order. Ergodic: in any order.",
)
_PRIOR = Field(
    title="Tolerance of variation",
    description="Makes the model of a single unit accept sounds that differ a little from it. "
    "Counted in spectrogram slices of average variation; 0 turns it off.",
)
_LINKAGE = Field(
    title="Linkage",
    description="How the distance between two groups is judged: by their average, farthest "
    "(complete) or nearest (single) members, by how compact they would be together (Ward), or by "
    "how many of their units are each other's nearest (neighbours).",
)
_REESTIMATE = Field(
    title="Remodel the last groups",
    description="Once this many groups are left, the agglomerative method models each as a whole "
    "to decide the remaining joins. 0 never does.",
)
_RESTARTS = Field(
    title="Tries",
    description="K-models, and each divisive split, start at random this often and keep the best.",
)
_FOUNDERS = Field(
    title="First units of the types",
    description="K-models starts each type from one unit: units that are unlike each other, or, as "
    "published, any units at random.",
)
_REASSIGNMENT = Field(
    title="Matching of units to types",
    description="Forward weighs every way that a unit could fit a model; Viterbi only the best.",
)
_SPLIT_RULE = Field(
    title="Which group to split",
    description="The divisive method splits the group that gains most by it, or the one that fits "
    "worst per spectrogram slice, or, as published, worst per unit, which depends on length.",
)
_LANDMARKS = Field(
    title="Landmarks",
    description="Builds the tree from this many units, drawn at random, and joins every other unit "
    "to the most alike of them. 0 compares every unit with every other, which songtree does by "
    "itself up to 20,000 units.",
)

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Dimensions = Annotated[int, Field(ge=1, le=MAX_DIMENSIONS)]
Deltas = Annotated[int, Field(ge=0, le=2)]
States = Annotated[int, Field(ge=1, le=MAX_STATES)]
_LowHz = Annotated[float, Field(ge=0, le=_MAX_HZ)]
_Hz = Annotated[float, Field(ge=1, le=_MAX_HZ)]
_Seconds = Annotated[float, Field(ge=0.00001, le=10)]
_Frames = Annotated[float, Field(ge=0, le=1000)]
_Groups = Annotated[int, Field(ge=0, le=100)]
_Tries = Annotated[int, Field(ge=1, le=100)]
_Units = Annotated[int, Field(ge=0, le=20_000)]


class ClusterSettings(StrictModel):
    """How to sort units into types. Whatever is left empty is as the preset has it."""

    model_config = ConfigDict(title="Clustering")

    preset: Annotated[Preset, _PRESET] = "auto"
    method: Annotated[ClusterMethod | None, _METHOD] = None
    k: int | None = Field(
        default=None,
        ge=1,
        le=MAX_K,
        title="Number of types",
        description="Leave this empty to have it chosen for you.",
    )
    seed: Annotated[Seed, _SEED] = 0
    k_rule: Annotated[KRule | None, _K_RULE] = None
    features: Annotated[FeatureKind | None, _FEATURES] = None
    dimensions: Annotated[Dimensions | None, _DIMENSIONS] = None
    deltas: Annotated[Deltas | None, _DELTAS] = None
    normalisation: Annotated[Normalisation | None, _NORMALISATION] = None
    remove_noise: Annotated[bool | None, _REMOVE_NOISE] = None
    set_aside: Annotated[bool | None, _SET_ASIDE] = None
    low_hz: Annotated[_LowHz | None, _LOW] = None
    high_hz: Annotated[_Hz | None, _HIGH] = None
    window_s: Annotated[_Seconds | None, _WINDOW] = None
    hop_s: Annotated[_Seconds | None, _HOP] = None
    hearing_low_hz: Annotated[_Hz | None, _HEARING_LOW] = None
    hearing_high_hz: Annotated[_Hz | None, _HEARING_HIGH] = None
    states: Annotated[States | None, _STATES] = None
    topology: Annotated[Topology | None, _TOPOLOGY] = None
    prior_frames: Annotated[_Frames | None, _PRIOR] = None
    linkage: Annotated[Linkage | None, _LINKAGE] = None
    reestimate_at: Annotated[_Groups | None, _REESTIMATE] = None
    restarts: Annotated[_Tries | None, _RESTARTS] = None
    founders: Annotated[Founders | None, _FOUNDERS] = None
    reassignment: Annotated[Reassignment | None, _REASSIGNMENT] = None
    split_rule: Annotated[SplitRule | None, _SPLIT_RULE] = None
    landmarks: Annotated[_Units | None, _LANDMARKS] = None


class Recipe(StrictModel):
    """Everything that a clustering used. As `ClusterSettings`, its fields repeat the run."""

    preset: Annotated[Preset, _PRESET]
    method: Annotated[ClusterMethod, _METHOD]
    seed: Annotated[Seed, _SEED]
    k_rule: Annotated[KRule, _K_RULE]
    features: Annotated[FeatureKind, _FEATURES]
    dimensions: Annotated[Dimensions, _DIMENSIONS]
    deltas: Annotated[Deltas, _DELTAS]
    normalisation: Annotated[Normalisation, _NORMALISATION]
    remove_noise: Annotated[bool, _REMOVE_NOISE]
    set_aside: Annotated[bool, _SET_ASIDE]
    low_hz: Annotated[_LowHz, _LOW]
    high_hz: Annotated[_Hz, _HIGH]
    window_s: Annotated[_Seconds, _WINDOW]
    hop_s: Annotated[_Seconds, _HOP]
    hearing_low_hz: Annotated[_Hz, _HEARING_LOW]
    hearing_high_hz: Annotated[_Hz, _HEARING_HIGH]
    states: Annotated[States, _STATES]
    topology: Annotated[Topology, _TOPOLOGY]
    prior_frames: Annotated[_Frames, _PRIOR]
    linkage: Annotated[Linkage, _LINKAGE]
    reestimate_at: Annotated[_Groups, _REESTIMATE]
    restarts: Annotated[_Tries, _RESTARTS]
    founders: Annotated[Founders, _FOUNDERS]
    reassignment: Annotated[Reassignment, _REASSIGNMENT]
    split_rule: Annotated[SplitRule, _SPLIT_RULE]
    landmarks: Annotated[_Units, _LANDMARKS]

    def but(self, **changes: object) -> "Recipe":
        return Recipe.model_validate(self.model_dump() | changes)

    @property
    def bands(self) -> int:
        """How many frequency bands the features are made from."""
        return {"shape": shape.BANDS, "mel": 40, "mfcc": 26, "greenwood": 26}.get(self.features, 50)

    @property
    def width(self) -> int:
        """How many numbers describe each frame, deltas included."""
        static = self.bands if self.features == "spectrogram" else self.dimensions
        return static * (1 + self.deltas) + (shape.EXTRAS if self.features == "shape" else 0)
