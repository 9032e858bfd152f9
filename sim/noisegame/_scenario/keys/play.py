"""The keys that say how rounds are played: [dynamics], [behaviours] and [network]."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from noisegame._common import Section

Share = Annotated[float, Field(ge=0, le=1)]


class DynamicsKeys(Section):
    """How the rounds are played."""

    order: Literal["shuffled", "fixed", "simultaneous"] = "shuffled"
    """People move in turn, in a fresh or a fixed order, or all at once."""
    damping: float | None = Field(default=None, gt=0, le=1)
    """The share of the way that a person moves towards their best response."""
    start: Literal["honest", "random"] = "honest"
    """The precisions before the first round."""
    engine: Literal["auto", "agents", "arrays"] = "auto"
    """Mesa agents, or arrays, which give the same results faster. With `"auto"`, a run or a study
    takes arrays where they save time, unless it has a class of your own."""
    max_rounds: int = Field(default=200, ge=1, le=1_000_000)
    """Stop after this many rounds if play has neither converged nor cycled. A class of your
    own plays them all, unless it `stops_at_rest`."""
    rounds: int | None = Field(default=None, ge=1, le=1_000_000)
    """Play exactly this many rounds, whatever the outcome, in place of `max_rounds`. A study
    then plays, and takes the last."""
    record_people: bool = False
    """Keep every person's choice in every round. `run` writes them to people_history.csv."""


class BehaviourKeys(Section):
    """The keys after `share` are the arguments of the behaviour's class."""

    share: Share
    """The share of all people who behave in this way. The seed picks them."""


class LogitKeys(BehaviourKeys):
    temperature: float = Field(default=1.0, gt=0)
    """How erratic they are, as a multiple of the mean privacy cost at equilibrium."""
    levels: list[Share] | None = Field(default=None, min_length=1, max_length=10_000)
    """The shares kept that they choose among. By default a fine grid."""


class ImitatorKeys(BehaviourKeys):
    temperature: float = Field(default=1.0, gt=0)
    """How readily they copy a neighbour who is worse off, on the same scale as for `logit`."""


class ReciprocatorKeys(BehaviourKeys):
    ratio: float = Field(default=1.0, ge=0)
    """They keep this multiple of the mean share that their neighbours keep."""


class LearnerKeys(BehaviourKeys):
    step: float = Field(default=0.3, gt=0)
    """The standard deviation of the logarithm of the factor by which they try another precision."""


class MixtureKeys(Section):
    """People who do not best-respond. The rest do."""

    logit: LogitKeys | None = None
    imitator: ImitatorKeys | None = None
    reciprocator: ReciprocatorKeys | None = None
    learner: LearnerKeys | None = None

    @property
    def stated(self) -> dict[str, BehaviourKeys]:
        """The behaviours that somebody has, by name."""
        return {name: keys for name, keys in self if keys is not None and keys.share}

    @property
    def total_share(self) -> float:
        return sum(keys.share for keys in self.stated.values())


class NetworkKeys(Section):
    """Who are each person's neighbours. Without it, everyone is."""

    kind: Literal["small_world", "random", "complete"] = "small_world"
    """A `"small_world"` is a ring with a few far links, a `"random"` network links people by
    chance, and a `"complete"` one links everyone."""
    degree: int = Field(default=6, ge=1)
    """How many neighbours a person has on average, unless the network is complete."""

    @model_validator(mode="after")
    def _no_degree_if_complete(self) -> Self:
        if self.kind == "complete" and self.given("degree"):
            raise ValueError('with kind = "complete" everyone is a neighbour. Remove degree')
        return self
