"""A survey: its people, answers, questionnaire, sampling and play."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from noisegame._common import Indices, InputError, check_size
from noisegame._game import Game
from noisegame._survey.answers import Answers
from noisegame._survey.disclosure import withheld
from noisegame._survey.guarantee import Guarantee
from noisegame._survey.play import Play
from noisegame._survey.policies import split_by_honesty
from noisegame._survey.pool import Pool
from noisegame._survey.population import Population
from noisegame._survey.questionnaire import Questionnaire
from noisegame._survey.respondents import Respondents
from noisegame._survey.sampling import Sample, Sampling


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey:
    """What every job works from. It never changes, and solves a game only when asked for costs."""

    name: str
    people: Pool
    questionnaire: Questionnaire
    sampling: Sampling
    play: Play
    size: int | None = None  # how many take part, if not the population's own number

    @property
    def seed(self) -> int:
        return self.people.seed

    @property
    def answers(self) -> Answers:
        return self.people.answers

    @property
    def population(self) -> Population:
        """The people as they were read or drawn, with no costs."""
        return self.people.population

    @property
    def baseline(self) -> Respondents:
        """The population with its costs, under no promise and no policy."""
        return self.people.baseline

    @property
    def max_kept(self) -> float:
        """The ceiling that the promise sets."""
        return self.questionnaire.max_kept(self.people.uncalibrated.inherent_variance)

    @cached_property
    def players(self) -> Respondents:
        """Those who take part, before any rules, in the rows of `game`."""
        self._check_size()
        people, share = self.people.players(self.size), self.play.honest_share
        if people.one_each or not share:
            return people
        return split_by_honesty(people, share, whole=people.whole)

    @cached_property
    def fielded(self) -> Sample:
        """Those who take part, under the rules."""
        return self.sample(self.players)

    @property
    def game(self) -> Game:
        return self.fielded.game

    @cached_property
    def guarantee(self) -> Guarantee | None:
        return self.guarantee_for(self.players)

    @cached_property
    def withheld(self) -> tuple[str, ...]:
        """The coefficients whose fit to the table would give a few people's answers away."""
        size = self.size if self.answers.origin == "table" else None
        return withheld(self.population, size, self.seed)

    @property
    def withheld_truths(self) -> tuple[str, ...]:
        """Those of `withheld` whose true value is that fit, and is not stated."""
        stated = self.answers.stated_beta or {}
        return tuple(n for n in self.withheld if isinstance(stated, Mapping) and n not in stated)

    def guarantee_for(self, people: Respondents) -> Guarantee | None:
        return Guarantee.of(self.questionnaire, people, self.people, self.play)

    def sample(
        self, people: Respondents, *, in_proportion: bool = False, announced: bool = True
    ) -> Sample:
        """Put people under the promise and the policies, which nothing else does.

        With `in_proportion`, the same share of every row is honest, and the seed picks nobody.
        Unless `announced`, the game is left under GLS.
        """
        self.play.check(self.max_kept, self.questionnaire.max_epsilon)
        ruled = self.play.ruling(people, self.max_kept, in_proportion=in_proportion)
        game = self.play.announced(ruled.gls_game()) if announced else ruled.gls_game()
        return Sample(ruled, game, np.arange(len(ruled)), self.sampling, self.baseline)

    def as_played(self, game: Game, rows: Indices | None = None) -> Sample:
        """Return those who take part, in a game of these rows, with any false declarations."""
        return replace(self.fielded.with_game(game, rows), violations=self.play.violations)

    def under(self, rules: Mapping[str, Any]) -> "Survey":
        """Return the same people with these policies and estimator in place of the survey's."""
        return replace(self, play=self.play.under(rules))

    @cached_property
    def unruled(self) -> "Survey":
        """The same people with no promise and no policy, under GLS."""
        return replace(self.under({}), questionnaire=replace(self.questionnaire, max_epsilon=None))

    @cached_property
    def unplayed(self) -> "Survey":
        """The survey with its questionnaire's noise. No game is solved to find people's costs."""
        fixed = self.questionnaire.fixed
        assert fixed is not None
        return replace(
            self,
            people=self.people.with_costs(
                scale=1.0, mean_kept=None, evidence=None, honest_price=None
            ),
            questionnaire=replace(self.questionnaire, noise=fixed.noise),
        )

    def fixed_precision(self, people: Respondents) -> float:
        """Return the precision that the questionnaire's noise leaves these people, on average."""
        fixed = self.questionnaire.fixed
        assert fixed is not None
        prevalence = people.contributors.mean(people.means.clip(0, 1))
        return 1 / (people.inherent_variance + fixed.variance(prevalence))

    def check_playable(self) -> None:
        """Refuse to build a model of people's choices where the questionnaire leaves them none."""
        if self.questionnaire.fixed is not None:
            raise InputError(
                f"{self.name} has a [questionnaire] that sets the noise, so nobody plays, and "
                "it has no game or agents. `noisegame run` and `study` field it. To let "
                "people choose their noise, remove the section, as with --set questionnaire=."
            )

    def check(self) -> None:
        """Refuse whatever can be refused without solving a game."""
        people = self.people.uncalibrated
        self._check_size()
        people.gls_game()
        self.guarantee_for(people)
        self.play.check(self.max_kept, self.questionnaire.max_epsilon)

    def _check_size(self) -> None:
        if self.size is None:
            return
        population = self.population
        coefficients = len(population.coefficient_names)
        if population.one_each or not self.people.from_table:
            check_size(self.size, coefficients)
        if self.size < coefficients and not self.people.prior_people:
            raise InputError(
                f"data.people = {self.size} is fewer people than the {coefficients} "
                "coefficients, so no estimate exists. Raise it, or shorten the formula."
            )
