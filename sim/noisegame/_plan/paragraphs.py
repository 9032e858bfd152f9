"""The plan's assumptions, and a paragraph each for a proposal and for an ethics board."""

import math
from collections.abc import Iterator

from noisegame._common import Caveat, number, percent
from noisegame._game import PAY_CAVEAT, criterion_words
from noisegame._plan import advice, words
from noisegame._plan.analysis import Analysis
from noisegame._plan.curve import MOST_PEOPLE
from noisegame._plan.goal import NORMAL
from noisegame._plan.summary import PlanSummary
from noisegame._plan.tables import at_least, headcount, in_people, roughly
from noisegame._privacy import NOISES, suspicion
from noisegame._report import unquoted
from noisegame._survey import MOST_FRESH, Survey

_SUSPECTED = 0.1  # the chance of a yes that an onlooker starts from, if no prevalence is assumed
_PAPER = 'Ioannidis and Loiseau, "Linear Regression as a Non-Cooperative Game" (WINE 2013)'
_ESTIMATORS = {
    "gls": "generalised least squares, which weights each answer by its declared precision "
    '(for fit, set analyst.estimator = "gls")',
    "ols": "ordinary least squares",
    "best": "the fixed weights that give the least estimation cost once people have responded",
}


def paragraphs(summary: PlanSummary, analysis: Analysis, formula: str | None) -> dict[str, str]:
    """Return text that is ready to paste, and claims no more than the summary's caveats allow."""
    doubts = [each for each in summary["caveats"] if isinstance(each, Caveat) and not each.routine]
    proposal = [*filter(None, _proposal(summary, analysis, formula))]
    if doubts:
        proposal += ["These figures are subject to the following.", *unquoted(doubts)]
    return {
        "proposal": " ".join(proposal),
        "ethics_board": " ".join(_ethics(summary, analysis.survey)),
    }


def _proposal(summary: PlanSummary, analysis: Analysis, formula: str | None) -> Iterator[str]:
    survey, lead = analysis.survey, words.headline_of(summary)
    rate = survey.sampling.response_rate
    aim, people = words.aim(summary, analysis), lead["people_needed"]
    how = (
        f"blurred by {words.method_of(lead, survey)}"
        if lead["noise"]
        else "given without added noise"
    )
    if people is None:
        yield f"No survey can {aim} from answers {how}."
        return
    yield f"To {aim}, we need {headcount(people)} completed answers, {how}."
    yield words.steadiness(summary)
    if rate < 1:
        invited = headcount(lead["invitations_needed"])
        yield f"At a response rate of {percent(rate, 6)}, that takes {invited} invitations."
    if lead["total_cost"]:
        each, total = analysis.goal.per_person, lead["total_cost"]
        yield f"At {each:,g} to recruit each of the {headcount(people)}, that costs {total:,.0f}."
    if lead["noise"]:
        yield f"Without the noise, {headcount(summary['people_needed_if_honest'])} would do."
    yield f"The calculation is {_method(summary, analysis)}. It assumes {words.sampling(survey)}."
    yield _source(summary, survey, formula)
    if survey.play.violations.misreports:
        yield words.if_people_misreport(summary, survey)
    if lead["pilot_range"]:
        yield (
            f"Allowing for the pilot's luck, the true need is {at_least(lead['pilot_range'])}, and "
            "may be more than we plan."
        )
    if not words.has_chosen_noise(summary):
        return
    needed = summary["people_needed"]
    outcome = f"we need about {roughly(needed)}" if needed else "the goal is out of reach"
    yield f"If instead {words.guess(summary, survey)}, {outcome}. {words.other_guesses(summary)}"
    if cheapest := summary["cheapest"]:
        yield (
            f"At an honest price of {survey.people.costs.honest_price:,g}, the cheapest such "
            f"survey {advice.budget(cheapest, analysis.goal.per_person or 0.0)}"
        )
    yield (
        f"The figures for chosen noise come from the equilibrium model of {_PAPER}, which we have "
        "not tested on real respondents."
    )


def _ethics(summary: PlanSummary, survey: Survey) -> Iterator[str]:
    lead = words.headline_of(summary)
    if lead["noise"] is None:
        yield (
            "This design promises no differential privacy. Nothing makes respondents add noise, "
            "and an answer without noise reaches us as it is."
        )
    elif lead["epsilon"] is None:
        yield (
            f"The questionnaire blurs answers by {words.method_of(lead, survey)}. This design "
            "promises no differential privacy, since nothing bounds what a report can reveal."
        )
    else:
        epsilon = lead["epsilon"]
        yield (
            f"Before an answer leaves the respondent, the questionnaire blurs it by "
            f"{words.method_of(lead, survey)}, and we never see the true one. This gives each "
            f"report local differential privacy: whatever is sent is at most {_odds(epsilon)} "
            "times as likely under one true answer as under any other"
            + (f", apart from a chance of {lead['delta']:g}." if lead["delta"] else ".")
        )
        if survey.answers.kind.yes_no:
            assumed = words.assumed_in(survey)
            prior = (assumed and assumed.prevalence) or _SUSPECTED
            yield (
                f"Someone who thought a respondent {percent(prior, 6)} likely to be a yes can, on "
                f"seeing the report, think so with at most {percent(suspicion(prior, epsilon))}."
            )
        elif survey.questionnaire.answer_range:
            low, high = survey.questionnaire.answer_range
            yield f"The questionnaire must accept only answers from {low:g} to {high:g}."
        if lead["people_needed"]:
            yield (
                f"We ask {in_people(lead['people_needed'])}, the fewest who meet the study's aim "
                f"by this method, where {headcount(summary['people_needed_if_honest'])} "
                "would do without it."
            )
        yield (
            "The guarantee is for one report of this one answer, and weakens if the question is "
            "asked again. It needs no assumption about how respondents behave."
        )
    if words.has_chosen_noise(summary) or words.has_levels(lead, survey):
        yield (
            "If respondents pick their own level of noise, we promise nothing about it: the level "
            "reaches us, and may itself reveal the answer."
        )
    yield "Noise protects neither the other answers nor the fact of taking part."
    if survey.play.floor or survey.play.refusable_minimum:
        least = percent(survey.play.floor or survey.play.refusable_minimum, 6)
        leave = "may refuse by leaving" if survey.play.refusable_minimum else "cannot refuse"
        yield (
            f"Respondents who choose their noise must keep at least {least} of an honest answer's "
            f"precision, which they {leave}."
        )
    if survey.play.pay:
        yield (
            f"Respondents who choose their noise are paid up to {survey.play.pay:,g}, in "
            "proportion to the precision that they give, so the pay rewards giving up privacy. "
            f"{PAY_CAVEAT}"
        )


def _odds(epsilon: float) -> str:
    return f"e^{roughly(epsilon, 3)}" if epsilon > 10 else roughly(math.exp(epsilon), 3)


def _method(summary: PlanSummary, analysis: Analysis) -> str:
    """Return how the headline's size was found."""
    goal, lead = analysis.goal, words.headline_of(summary)
    flipped = lead["noise"] is None or NOISES[lead["noise"]].yes_no_only
    law = "the normal approximation"
    if analysis.null is not None and flipped:
        law = "the power of the exact binomial test"
    elif analysis.student(lead["people_needed"] or MOST_PEOPLE, flipped=flipped) != NORMAL:
        law = "Student's t"
    sides = "one-sided" if goal.sides == 1 else "two-sided"
    return f"{sides} at the {percent(goal.alpha, 10)} level, by {law}"


def _source(summary: PlanSummary, survey: Survey, formula: str | None) -> str:
    """Return where the answers' variance comes from."""
    variance = number(summary["inherent_variance"], 3)
    if assumed := words.assumed_in(survey):
        treated = assumed.treated_share
        arms = f", with {percent(treated, 3)} of people treated" if treated else ""
        if assumed.prevalence is None:
            sd = summary["inherent_variance"] ** 0.5
            return f"We assume a standard deviation of {sd:g}{arms}."
        among = " among the untreated" if treated else ""
        return f"We assume a prevalence of {percent(assumed.prevalence, 6)}{among}{arms}."
    if survey.people.source.fresh:
        return f"The people are synthetic, and their answers' variance is taken to be {variance}."
    kind = "blurred reports" if survey.population.reports else "answers"
    origin = "is taken to be" if survey.answers.stated_variance else "is estimated at"
    return (
        f"It rests on the {kind} of a pilot of {in_people(summary['pilot']['people'])} and the "
        f"regression {formula}, around which an honest answer's variance {origin} {variance}."
    )


def assumptions(summary: PlanSummary, analysis: Analysis, formula: str | None) -> dict[str, str]:
    """Return each assumption by its name."""
    survey, cost = analysis.survey, analysis.survey.people.costs
    shape = (
        f'each person\'s own "{cost.shape}"' if isinstance(cost.shape, str) else f"{cost.shape:g}"
    )
    stated = {
        "Sampling": f"The errors assume {words.sampling(survey)}.",
        "Population": _population(survey),
        "Variance": _source(summary, survey, formula),
        "Analysis": f"Tests and intervals are {_method(summary, analysis)}.",
        "Fixed noise": words.misreports(summary, survey)
        or "Everyone who takes part answers truthfully, before any noise is added.",
    }
    if not words.has_chosen_noise(summary):
        return stated
    return stated | {
        "Chosen noise": (
            "Each person weighs their own privacy against "
            f"{criterion_words(cost.criterion)}. They know the survey's size, "
            f"play the Nash equilibrium of {_PAPER} and declare their noise truthfully, and their "
            "choice does not depend on their answer. The sizes include those who then leave. The "
            f"analyst announces and uses {_ESTIMATORS[survey.play.estimator]}."
        ),
        "Cost": f"A person's privacy cost {cost.family.words.format(shape=shape)}.",
        "Share kept": _share_kept(summary, survey),
    }


def _population(survey: Survey) -> str:
    if survey.people.source.fresh:
        return (
            f"People are the synthetic population's own seeded draws up to {MOST_FRESH:,}, and "
            "copies of those beyond."
        )
    if words.assumed_in(survey):
        return "There is no pilot. The groups have their exact shares at every size."
    return "A larger survey is made of copies of the pilot's rows, and holds nobody unlike them."


def _share_kept(summary: PlanSummary, survey: Survey) -> str:
    kept = next(cell["mean_kept"] for cell in summary["sensitivity"] if cell["assumed"])
    if survey.people.costs.evidence:
        origin = "Each person's cost was recovered from their choice, taken as an equilibrium, and"
    elif survey.people.costs.mean_kept:
        origin = f"This guess fixes the cost scale ({number(summary['cost_scale'])}), which"
    else:
        origin = "This follows from the scenario's cost scale, which"
    among = headcount(round(summary["at_people"] or summary["pilot"]["people"]))
    return (
        f"Among {among} people with no policy and no promise, people keep {percent(kept)} of an "
        f"honest answer's precision on average. {origin} stays the same at every size."
    )
