"""What a study simulated, in words, with the terms that its report uses."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from noisegame._common import counted, joined, percent
from noisegame._privacy import DISOBEDIENCE
from noisegame._survey import Play, Questionnaire, policy_label
from noisegame._sweep import key_words

_BEHAVIOURS = {
    "logit": "logit players choose at random, favouring the shares that cost them least, and more "
    "erratically at a higher temperature",
    "imitator": "imitators tend to copy a neighbour who is better off",
    "reciprocator": "reciprocators keep a multiple of what their neighbours keep on average",
    "learner": "learners try a random change, and stay with it if it costs them less",
}


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A scenario's own values. Whatever its sweep varies is not described by them."""

    people: str  # who is asked what
    swept: Collection[str]
    replicates: int
    questionnaire: Questionnaire
    play: Play
    fixed_noise: bool
    mean_kept: float | None  # that the costs are set by
    at_people: int | None
    prior_people: float
    kinds_of_disobedience: Collection[str]

    def paragraphs(self) -> list[str]:
        """Return who is asked, how they blur their answers, and how they behave."""
        noise = self._fixed() if self.fixed_noise else self._chosen()
        return [" ".join(part) for part in (self._survey(), noise, self._terms())]

    def _varies(self, *starts: str) -> bool:
        return any(key.startswith(starts) for key in self.swept)

    def _survey(self) -> Iterator[str]:
        yield self.people
        if self.prior_people or self._varies("prior."):
            worth = "so many" if self._varies("prior.") else f"{self.prior_people:,.12g}"
            yield f"The analyst also holds public data, worth {worth} honest answers."
        if not self.swept:
            yield f"The survey is repeated {counted(self.replicates, 'time')}."
            return
        often = "many" if self._varies("study.replicates") else f"{self.replicates:,}"
        yield (
            f"The study varies {joined([key_words(key) for key in self.swept])}. Each combination "
            f"is a cell, whose survey is repeated {often} times."
        )

    def _fixed(self) -> Iterator[str]:
        if self._varies("questionnaire."):
            yield "The questionnaire sets the noise, and nobody chooses."
        else:
            yield self.questionnaire.in_words()

    def _chosen(self) -> Iterator[str]:
        noise = "noise" if self._varies("contributors.noise") else self.questionnaire.noise.label
        yield (
            f"Each person blurs their answer with {noise}, and chooses how much, weighing their "
            "privacy against an estimate that all share. The share kept is the part of an honest "
            "answer's precision that is left: 100% is honest, and 0% is opting out."
        )
        if self.mean_kept is not None or self._varies("cost.mean_kept"):
            kept = "a set share" if self._varies("cost.") else percent(self.mean_kept, 6)
            known = self.at_people and not self._varies("cost.at_people")
            size = f"of {self.at_people:,}" if known else "of the population's own size"
            yield (
                f"Costs are fixed so that people would keep {kept} at the equilibrium of a survey "
                f"{size}, with no rule, promise or public data. The tables give what they do keep, "
                "which changes with these and with how they behave."
            )
        if rules := {key: v for key, v in self.play.rules.items() if key not in self.swept}:
            yield f"In force: {policy_label(rules)}."

    def _terms(self) -> Iterator[str]:
        behaving = []
        for name, meaning in _BEHAVIOURS.items():
            if self._varies(f"behaviours.{name}.share"):
                behaving.append(meaning)
            elif name in self.play.behaviours:
                behaving.append(f"{meaning} ({percent(self.play.behaviours[name].share, 6)})")
        if behaving:
            yield f"Some do not choose their best response: {'; '.join(behaving)}."
        violations = self.play.violations
        share = percent(violations.disobeying_share, 6)
        if self._varies("violations.disobeying_share"):
            share = "the disobeying share"
        for name in self.kinds_of_disobedience:
            yield f'Under "{name.replace("_", " ")}", {share} {DISOBEDIENCE[name].who}.'
        if violations.direct_denial and not self._varies("violations.direct_denial"):
            denial = percent(violations.direct_denial, 6)
            yield f"Asked directly, with no noise, {denial} of those with the trait would deny it."


def epsilon_in_words(deltas: Collection[float], promise: float | None) -> str:
    """Define ε, with the δ at which the results' values hold."""
    said = (
        "ε measures what one report gives away: no report is more than exp(ε) times as likely for "
        "one true answer as for another, so smaller is more private."
    )
    if slack := [f"{delta:g}" for delta in deltas if delta]:
        said += f" With Gaussian noise that holds up to a slack of δ = {' or '.join(slack)}."
    return said + (f" Everyone is promised an ε of at most {promise:g}." if promise else "")
