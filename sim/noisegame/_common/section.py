"""What every section of a scenario file has in common."""

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class Section(BaseModel):
    """A table of keys. The docstring under each key is its entry in the manual."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_one(cls, value: object, info: ValidationInfo) -> object:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and annotation not in (bool, bool | None):
            raise ValueError("this key is not a switch, so it cannot be true or false")
        return value

    def given(self, *keys: str) -> list[str]:
        """Return those of the keys that the scenario sets."""
        return [k for k in keys if k in self.model_fields_set and getattr(self, k) is not None]
