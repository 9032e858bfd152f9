"""The curves of a scenario, and of the scenarios that differ from it in a few keys."""

from collections.abc import Mapping

from noisegame._plan.copies import Copies
from noisegame._plan.curve import Curve
from noisegame._plan.population import CopiedPilot
from noisegame._plan.refusal import Refusal
from noisegame._scenario import ResolvedScenario, Settings, Survey


def variant(scenario: ResolvedScenario, changes: Mapping[str, object]) -> tuple[Survey, Settings]:
    """Return the pilot's people, with their cost scale, and the settings under these keys."""
    settings = scenario.with_settings(changes).settings
    return scenario.cache.baseline(settings), settings


def curve_of(survey: Survey, settings: Settings, column: int) -> Curve:
    """Return a coefficient's curve, as these people are copied under the settings' policy."""
    may_leave = settings.policy.refusable_min_kept and settings.analyst.estimator == "gls"
    return (Refusal if may_leave else Copies)(CopiedPilot(survey, settings), column)
