"""What every section of a scenario file has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of keys. The docstring under each key is its entry in the manual."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
