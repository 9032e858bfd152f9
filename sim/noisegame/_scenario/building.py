"""From keys to a survey. No job's computation reads them again."""

from noisegame._common import InputError
from noisegame._game import PER_PERSON
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.reading import table_population
from noisegame._simulation import NumberAnswer, Violations, YesNoAnswer
from noisegame._survey import (
    Answers,
    AssumedSource,
    BehaviourShare,
    CostModel,
    Dynamics,
    Evidence,
    FixedNoise,
    Network,
    Play,
    Pool,
    Questionnaire,
    Sampling,
    Source,
    Survey,
    SyntheticSource,
    TableSource,
)
from noisegame._tables import Table


def source_of(settings: Settings, table: Table | None) -> Source:
    """Return where the people come from, reading them from the table if there is one."""
    data = settings.data
    if data.synthetic is not None:
        return SyntheticSource(**data.synthetic.model_dump(), seed=settings.seed)
    if data.assumed is not None:
        return AssumedSource(**data.assumed.model_dump())
    if table is None:
        raise InputError(
            'The scenario has no people. Under [data], set file = "your_table.csv" or '
            'example = "anes96", or add a [data.synthetic] or [data.assumed] section.'
        )
    return TableSource(table, table_population(table, settings), settings.columns)


def survey_of(name: str, settings: Settings, source: Source) -> Survey:
    """Return the survey that the keys describe. Nothing is solved yet."""
    answers = _answers(settings)
    return Survey(
        name=name,
        size=settings.data.people,
        people=Pool(
            source,
            answers,
            _costs(settings),
            settings.seed,
            prior_people=settings.prior.honest_people,
        ),
        questionnaire=questionnaire_of(settings),
        sampling=sampling_of(settings),
        play=play_of(settings),
    )


def questionnaire_of(settings: Settings) -> Questionnaire:
    return Questionnaire(
        noise=settings.noise,
        answer_kind=_answer_kind(settings),
        allowed_delta=settings.privacy.delta,
        max_epsilon=settings.privacy.max_epsilon,
        levels=_levels(settings),
    )


def _levels(settings: Settings) -> tuple[FixedNoise, ...]:
    if (keys := settings.questionnaire) is None:
        return ()
    if keys.levels:
        return tuple(FixedNoise.at(level, yes_no=settings.yes_no) for level in sorted(keys.levels))
    stated = {key: float(value) for key, value in keys.noise.items()}
    return (FixedNoise(stated, keys.response_design),) if stated else ()


def sampling_of(settings: Settings) -> Sampling:
    design = settings.design
    return Sampling(
        stated_variance=design.variance,
        equal_variances=_answer_kind(settings).equal_variances,
        columns=design.columns,
        design_effect=design.design_effect,
        cluster_effect=design.cluster_effect,
        response_rate=design.response_rate,
    )


def _answer_kind(settings: Settings) -> NumberAnswer | YesNoAnswer:
    return YesNoAnswer() if settings.yes_no else NumberAnswer(settings.privacy.answer_range)


def _answers(settings: Settings) -> Answers:
    data = settings.data
    return Answers(
        kind=_answer_kind(settings),
        kind_stated=bool(data.given("answer_type")),
        origin=data.answers,
        stated_beta=data.beta,
        stated_variance=data.inherent_variance,
        assumed_beta=settings.assumed_beta,
        assumed_variance=data.assumed.sd**2 if data.assumed and data.assumed.sd else 1.0,
    )


def _costs(settings: Settings) -> CostModel:
    cost, evidence = settings.cost, None
    if settings.recovers_costs and settings.reports is not None:
        evidence = Evidence("reports", cost.evidence)
    elif settings.recovers_costs:
        evidence = Evidence("precision" if cost.chosen_precision else "noise_sd", cost.evidence)
    return CostModel(
        family=cost.kind,
        shape=cost.shape,
        criterion=settings.criterion,
        scale=cost.scale,
        spread=cost.spread,
        mean_kept=settings.mean_kept,
        at_people=cost.at_people,
        evidence=evidence,
        honest_price=cost.honest_price,
        per_person={key: value for key, value in settings.contributors if key in PER_PERSON},
    )


def play_of(settings: Settings) -> Play:
    """Return what people do, which needs no table."""
    return Play(
        seed=settings.seed,
        dynamics=Dynamics(**settings.dynamics.model_dump()),
        violations=Violations(**settings.violations.model_dump(), seed=settings.seed),
        policies={f"policy.{name}": value for name, value in settings.policy if value},
        estimator=settings.analyst.estimator,
        behaviours={
            name: BehaviourShare(keys.share, keys.model_dump(exclude={"share"}))
            for name, keys in settings.behaviours.stated.items()
        },
        network=Network(**settings.network.model_dump()) if settings.network else None,
    )
