"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of a scenario file. Each layer defines its own; the engine joins them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
