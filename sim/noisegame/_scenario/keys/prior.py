"""The keys of what the analyst knows already."""

from pydantic import Field

from noisegame._common import Section


class PriorKeys(Section):
    """Public data that the analyst holds before anyone answers, as everyone knows."""

    honest_people: float = Field(default=0.0, ge=0, le=1e12)
    """The data is worth this many honest answers from people like these. It needs GLS, and
    leaves people's costs as they are without it."""
