"""The bases and field types of requests and replies."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from songtree.wording import MAX_NAME_LENGTH

MAX_BULK_BYTES = 32 * 2**20
"""Of a request that lists units. It holds about 250,000."""

MAX_ID = 2**31 - 1
Id = Annotated[int, Field(ge=1, le=MAX_ID)]
Channel = Annotated[int, Field(ge=0, le=1023, description="Counted from 0")]
Seconds = Annotated[float, Field(ge=0, le=1e8, allow_inf_nan=False)]
Hertz = Annotated[float, Field(ge=0, le=1e7, allow_inf_nan=False)]

# PostgreSQL cannot store NUL in text.
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00]*$")
]
Name = Annotated[Text, StringConstraints(min_length=1)]

NODES_PATTERN = r"[0-9]{1,7}(\.[0-9]{1,7})*"
CUT_PATTERN = rf"{NODES_PATTERN}(_{NODES_PATTERN})*"
Cut = Annotated[
    str,
    Field(
        pattern=f"^{CUT_PATTERN}$",
        max_length=20_000,
        description=(
            "A number of clusters, such as `8`, or the tree's nodes in each cluster, such as "
            "`12.15_20_31` for three clusters of which the first joins two branches"
        ),
    ),
]
LabellingName = Annotated[
    str,
    Field(
        pattern=rf"^(set:[0-9]{{1,9}}|run:[0-9]{{1,9}}(:{CUT_PATTERN})?)$",
        max_length=20_000,
        description="`set:3` is a label set, `run:2` a run's saved cut, and `run:2:8` another",
    ),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reply(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Problem(Reply):
    detail: str
    """What went wrong, in words that can be shown to the user."""
