"""The curves of a scenario, and of the scenarios that differ from it in a few keys."""

from collections.abc import Mapping

from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.scenario import Scenario
from noisegame._scenario.survey import Survey
from noisegame._study.planning.copies import Copies
from noisegame._study.planning.crowd import Crowd
from noisegame._study.planning.curve import Curve
from noisegame._study.planning.refusal import Refusal


def variant(scenario: Scenario, changes: Mapping[str, object]) -> tuple[Survey, Settings]:
    """Return the pilot's people, with their cost scale, and the settings under these keys."""
    settings = scenario.with_settings(changes)._settings
    return scenario._groundwork.baseline(settings), settings


def curve_of(survey: Survey, settings: Settings, column: int) -> Curve:
    """Return a coefficient's curve, as these people are copied under the settings' policy."""
    may_leave = settings.policy.refusable_min_kept and settings.analyst.estimator == "gls"
    return (Refusal if may_leave else Copies)(Crowd(survey, settings), column)
