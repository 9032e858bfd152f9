"""The designs of randomised response, and the ways to disobey one. Each only sets two chances."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._privacy.flips import Flips

Chances = Mapping[str, float | NDArray]  # by key: one for all, or one for each row


@dataclass(frozen=True)
class ResponseDesign:
    """A way to ask a yes/no question, with the codes of the literature."""

    name: str
    label: str
    keys: Mapping[str, str]  # each key that it takes, and what that is the chance of
    chances: Callable[..., tuple]  # from those keys, the chances of a false yes and a false no
    one_means: str = "yes"
    may_reverse: bool = False  # whether a report of 1 can be likelier without the trait
    by_wording: bool = False  # the respondent does the blurring, so that no software can

    def flips(self, stated: Chances) -> Flips:
        """Return the two chances for the values of the keys."""
        return Flips(*self.chances(**{key: stated[key] for key in self.keys}))

    def faults(self, stated: Chances) -> Iterator[tuple[NDArray, str]]:
        """Yield the rows at which the chances cannot be meant, with the cause and the cure."""
        flips = self.flips(stated)
        backwards = "a yes is sent less often for a yes than for a no"
        for faulty, cause, cure in (
            (
                np.atleast_1d(flips.tells_nothing),
                "a report says nothing of the answer, since a 1 is as likely for a yes as for a no",
                "Leave the report blank for someone who told nothing. ",
            ),
            (
                np.atleast_1d(flips.slope < 0) & (not self.may_reverse),
                backwards,
                'If that is the design, name it, as in design = "crosswise". ',
            ),
        ):
            if faulty.any():
                found = [
                    f"{key} = {np.broadcast_to(stated[key], faulty.shape)[faulty][0]:g}"
                    for key in self.keys
                ]
                meant = ", and ".join(f"{k} is the chance that {v}" for k, v in self.keys.items())
                yield faulty, f"with {' and '.join(found)}, {cause}. {cure}Here {meant}."


_HARMLESS = {"p": "the harmless statement is true"}
RESPONSE_DESIGNS = {
    design.name: design
    for design in (
        ResponseDesign(
            "warner",
            "Warner's design",
            {"p": "the sensitive statement is shown, and not its opposite"},
            lambda p: (1 - p, 1 - p),
            one_means="true",
            may_reverse=True,
            by_wording=True,
        ),
        ResponseDesign(
            "crosswise",
            "the crosswise design",
            _HARMLESS,
            lambda p: (1 - p, 1 - p),
            one_means="both or neither",
            may_reverse=True,
            by_wording=True,
        ),
        ResponseDesign(
            "triangular",
            "the triangular design",
            _HARMLESS,
            lambda p: (p, 0 * p),
            one_means="at least one",
            by_wording=True,
        ),
        ResponseDesign(
            "unrelated",
            "the unrelated-question design",
            {"p": "the sensitive question is asked", "p_yes": "the other one is answered yes"},
            lambda p, p_yes: ((1 - p) * p_yes, (1 - p) * (1 - p_yes)),
            by_wording=True,
        ),
        ResponseDesign(
            "forced",
            "forced response",
            {"p_yes": "a yes is forced", "p_no": "a no is forced"},
            lambda p_yes, p_no: (p_yes, p_no),
        ),
    )
}
# These need no name: their keys say which is meant.
UNNAMED_DESIGNS = (
    ResponseDesign(
        "flip",
        "randomised response",
        {"flip_chance": "the wrong answer is sent, which is below ½"},
        lambda flip_chance: (flip_chance, flip_chance),
    ),
    ResponseDesign(
        "unequal",
        "randomised response",
        {"false_yes": "a no is sent as a yes", "false_no": "a yes is sent as a no"},
        lambda false_yes, false_no: (false_yes, false_no),
    ),
)


@dataclass(frozen=True)
class Disobedience:
    """What someone who ignores the design reports, in place of what it tells them to."""

    name: str
    who: str  # follows a share, as in "10% of ..."
    with_trait: float  # their chance of reporting 1 if their answer is yes
    without_trait: float | None  # and if it is no; None if such people always obey

    def flips(self, design: Flips, share: float) -> Flips:
        """Return the chances when this share disobeys. Both are linear in the share."""
        a, b = design.false_yes, design.false_no
        if self.without_trait is not None:
            a = a + share * (self.without_trait - a)
        return Flips(a, b + share * (1 - self.with_trait - b))


DISOBEDIENCE = {
    kind.name: kind
    for kind in (
        Disobedience("deny", "of those with the trait report 0 whatever they are told", 0, None),
        Disobedience("say_no", "of everyone report 0 whatever they are told", 0, 0),
        Disobedience("random", "of everyone answer at random", 0.5, 0.5),
    )
}
