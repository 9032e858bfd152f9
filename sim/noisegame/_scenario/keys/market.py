"""The keys of [market]."""

from typing import Literal, Self

from pydantic import Field, StrictInt, model_validator

from noisegame._tables import TableKeys


class MarketKeys(TableKeys):
    """A seller who prices a digital good privately. It takes the place of [data]."""

    valuations: list[float] | None = None
    """What the good is worth to each buyer. Give this, `file` or `distribution`."""
    file: str | None = None
    """A table with a row for each buyer, relative to the scenario file."""
    column: str | None = None
    """The column of `file` that holds the valuations."""
    distribution: Literal["uniform", "normal", "lognormal"] | None = None
    """Draw the valuations from this distribution, restricted to [0, `max_valuation`]."""
    buyers: StrictInt | None = Field(default=None, ge=1, le=10_000_000)
    """How many valuations to draw from `distribution`."""
    mean: float | None = Field(default=None, ge=1e-15, le=1e15)
    """The mean of a normal or log-normal `distribution`, before it is restricted."""
    sd: float | None = Field(default=None, ge=1e-15, le=1e15)
    """Its standard deviation, before it is restricted."""
    max_valuation: float = Field(gt=0)
    """The public upper bound on valuations. Choose it without looking at them."""
    epsilon: float = Field(default=1.0, ge=0)
    """The privacy promised for one price. Zero gives a uniform price."""
    prices: StrictInt | list[float] = 100
    """The public candidate prices, or how many to space evenly up to `max_valuation`."""
    mechanism: Literal[
        "exponential",
        "continuous",
        "noisy_max_gumbel",
        "noisy_max_exponential",
        "noisy_max_laplace",
        "best_price",
    ] = "exponential"
    """How the seller picks the price. `best_price` is the baseline without privacy."""
    behaviour: Literal["truthful", "best_response", "coalition"] = "truthful"
    """How the buyers report: truthfully, by best responses in turn, or with a joint lie."""
    coalition: list[StrictInt] | None = None
    """Buyers whose best joint lie is reported, counted from 0 as in people.csv."""
    max_rounds: StrictInt = Field(default=50, ge=1, le=100_000)
    """Stop after this many rounds if the reports have neither settled nor cycled."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = [
            k for k in ("valuations", "file", "distribution") if getattr(self, k) is not None
        ]
        if len(sources) != 1:
            found = " and ".join(sources) or "none"
            raise ValueError(f"give one of valuations, file and distribution (found {found})")
        shaped = self.distribution in ("normal", "lognormal")
        for key, needed, owner in [
            ("column", self.file is not None, "file"),
            ("buyers", self.distribution is not None, "distribution"),
            ("mean", shaped, "a normal or lognormal distribution"),
            ("sd", shaped, "a normal or lognormal distribution"),
        ]:
            if needed and getattr(self, key) is None:
                raise ValueError(f"{owner} needs {key} as well")
            if not needed and getattr(self, key) is not None:
                raise ValueError(f"{key} goes only with {owner}: remove it")
        if self.behaviour == "coalition" and not self.coalition:
            raise ValueError('behaviour = "coalition" needs its buyers, as in coalition = [2, 3]')
        return self
