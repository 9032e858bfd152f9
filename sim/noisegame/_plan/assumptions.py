"""What a plan takes for granted, as a proposal would list it."""

from noisegame._common import number, percent
from noisegame._plan.tables import Summary, headcount, in_people, stated_percent
from noisegame._scenario import CostKeys, Settings

_CRITERIA = {
    "trace": "the sum of the coefficients' variances",
    "frobenius_squared": "the squared Frobenius norm of the estimate's covariance",
    "prediction": "the mean variance of the regression's predictions",
}
_ESTIMATORS = {
    "gls": "generalised least squares, which weights each answer by its declared precision",
    "ols": "ordinary least squares",
    "best": "the fixed weights that give the least estimation cost once people have responded",
}


def assumptions(summary: Summary, settings: Settings) -> dict[str, str]:
    """Return each assumption by its name."""
    criterion, data = settings.contributors.criterion, settings.data
    cared_for = (
        _CRITERIA[criterion] if isinstance(criterion, str) else "a weighted sum of variances"
    )
    source = "synthetic population's" if data.synthetic else "pilot's"
    model = f" The regression is {data.formula}." if data.formula else ""
    return {
        "Behaviour": (
            "Each person chooses how much noise to add, weighing their own privacy against "
            f"{cared_for}. They know the survey's size, play the Nash equilibrium and declare "
            "their noise truthfully, and their choice does not depend on their answer."
        ),
        "Cost exponent": _shape(settings.cost),
        "Share kept": _share_kept(summary, settings.cost),
        "Population": (
            f"New people are like the {source} {in_people(summary['pilot']['people'])}, in their "
            f"features and their costs. The counts include those who leave.{model}"
        ),
        "Inherent variance": _variance(summary),
        "Analysis": (
            f"The analyst announces and uses {_ESTIMATORS[settings.analyst.estimator]}. Tests and "
            f"intervals are two-sided, at the {stated_percent(summary['goal']['alpha'])} level, by "
            "the normal approximation."
        ),
    }


def _shape(cost: CostKeys) -> str:
    shape = cost.shape
    value = f'each person\'s own "{shape}"' if isinstance(shape, str) else f"{shape:g}"
    if cost.family == "power":
        return (
            f"A person's privacy cost grows as their precision to the power {value}. One pilot "
            "cannot tell this exponent."
        )
    return f"A person's privacy cost grows exponentially with their precision, at the rate {value}."


def _share_kept(summary: Summary, cost: CostKeys) -> str:
    kept = next(cell["mean_kept"] for cell in summary["sensitivity"] if cell["assumed"])
    if cost.evidence:
        origin = (
            f'Each person\'s cost was recovered from their choice in "{cost.evidence}", taken as '
            "an equilibrium, and"
        )
    elif cost.target:
        origin = f"This fixes the cost scale ({number(summary['cost_scale'])}), which"
    else:
        origin = "This follows from the scenario's cost scale, which"
    return (
        f"At the pilot's size and with no policy, people keep {percent(kept)} of an honest "
        f"answer's precision on average. {origin} stays the same at every size."
    )


def _variance(summary: Summary) -> str:
    stated = (
        f'An honest answer to "{summary["answer"]}" has the variance '
        f"{number(summary['inherent_variance'])} around the regression."
    )
    if not summary["variance_sensitivity"]:
        return stated
    low, high = summary["variance_sensitivity"]
    fewer, more = headcount(low["people_needed"]), headcount(high["people_needed"])
    return (
        f"{stated} This is the pilot's estimate. At the ends of its 95% interval, "
        f"{number(low['inherent_variance'], 3)} and {number(high['inherent_variance'], 3)}, the "
        f"number needed is {fewer} and {more}."
    )
