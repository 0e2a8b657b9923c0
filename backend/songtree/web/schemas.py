"""The bases and field types of requests and replies."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from songtree.labels.models import MAX_NAME_LENGTH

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
