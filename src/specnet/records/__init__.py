"""The frozen values that stages hand to each other."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Plain data that a run folder stores as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
