"""Signs that a survey, though it can be played, is not the one that its author meant."""

from collections.abc import Iterator

from noisegame._game import LOSES_DIGITS
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.survey import Survey

_DOMINANT_SHARE = 0.9


def dominant_coefficient(survey: Survey, settings: Settings) -> Iterator[str]:
    """Yield a caveat if one coefficient is nearly all that the trace measures."""
    variances = survey.honest_variances
    share = variances.max() / variances.sum()
    is_trace = settings.contributors.criterion == "trace"
    if is_trace and len(variances) > 1 and share > _DOMINANT_SHARE:
        yield (
            f'"{survey.coefficient_names[variances.argmax()]}" makes up {share:.0%} of the trace, '
            "so people care for little else, and the result depends on the features' units. "
            'Consider criterion = "prediction" under [contributors].'
        )


def lost_digits(survey: Survey) -> Iterator[str]:
    """Yield a caveat if the features are too nearly collinear for full accuracy."""
    if survey.design.condition >= LOSES_DIGITS:
        yield "The features are nearly collinear, so figures may keep fewer than 6 digits."
