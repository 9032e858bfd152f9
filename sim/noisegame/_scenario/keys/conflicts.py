"""Keys of different sections that cannot stand together, each with its cause and cure."""

from collections.abc import Iterator

from noisegame._scenario.keys.settings import Settings

_OF_A_MARKET = ("format", "seed", "market", "study", "sweep")
_ROUNDING = 1e-9


def conflicts(settings: Settings) -> Iterator[str]:
    """Yield a sentence or two for each conflict."""
    if settings.market is not None:
        sections = settings.given(*(k for k in Settings.model_fields if k not in _OF_A_MARKET))
        others = [f"[{name}]" for name in sections]
        others += [f"study.{key}" for key in settings.study.given("play")]
        for other in others[:1]:
            yield (
                f"{other} belongs to a regression scenario, and has no effect beside [market]. "
                "Remove one of them."
            )
        return
    yield from _of_the_data(settings)
    if not settings.table_decides_type:
        yield from conflicts_of_the_type(settings)
    for group in (_of_the_reports, _of_the_costs, _of_the_play, _of_the_prior):
        yield from group(settings)


def conflicts_of_the_type(settings: Settings) -> Iterator[str]:
    """Yield those that depend on whether the answer is yes/no, which may need the table."""
    yield from _of_the_answer(settings)
    yield from _of_the_promise(settings)
    yield from _of_the_questionnaire(settings)
    yield from _of_disobedience(settings)


def _of_the_data(settings: Settings) -> Iterator[str]:
    design = settings.design
    if design.variance == "model" and (grouped := design.given("strata", "clusters")):
        yield (
            f'design.variance = "model" would leave design.{grouped[0]} out of the errors. '
            "Remove one of them."
        )
    if design.weights is not None and "best" in (
        settings.analyst.estimator,
        *(settings.study.fit or ()),
    ):
        yield (
            'The "best" estimator chooses its own weights, so it cannot use design.weights. '
            'Use "gls" or "ols".'
        )
    if not (kind := settings.data.without_table):
        return
    for key, column in sorted(settings.columns.items())[:1]:
        yield (
            f'{key} names the column "{column}", but {kind} has no table. Give a number without '
            "quotes, and cost.spread to make people differ."
        )
    for key in list(design.columns)[:1]:
        yield f"design.{key} names a column, but {kind} has no table. Use design.design_effect."
    if settings.reports is not None:
        yield f"[reports] describes a table, and {kind} has none. Remove it, or set data.file."


def _of_the_answer(settings: Settings) -> Iterator[str]:
    data = settings.data
    if not settings.yes_no:
        if settings.noise.yes_no_only:
            yield (
                f'contributors.noise = "{settings.noise.name}" flips a yes/no answer. Set '
                'data.answer_type = "yes_no", or choose another noise.'
            )
        return
    if data.answer_type == "number":
        yield (
            'data.answer_type is "number", but a prevalence or a chance of flipping goes with a '
            "yes/no answer. Remove data.answer_type."
        )
    if settings.privacy.answer_range not in (None, (0, 1)):
        yield "A yes/no answer lies from 0 to 1, whatever its codes. Remove privacy.answer_range."
    if data.synthetic is not None and data.beta is None:
        yield (
            "A synthetic yes/no answer needs data.beta, which gives each person's chance of a yes. "
            "Set it, or use data.assumed.prevalence."
        )
    if data.assumed is None:
        return
    if data.assumed.prevalence is None:
        yield "A yes/no answer has a prevalence. Give data.assumed.prevalence in place of sd."
    elif isinstance(data.beta, list) or "Intercept" in (data.beta or {}):
        yield 'data.assumed.prevalence is the Intercept. In data.beta, give only "treated".'
    elif data.assumed.treated_share:
        stated = data.beta or {}
        key = "data.beta.treated" if "treated" in stated else "goal.effect"
        treated = data.assumed.prevalence + stated.get("treated", settings.treated_effect)
        if not 0 <= treated <= 1:
            yield (
                f"The treated would have a prevalence of {treated:g}: data.assumed.prevalence plus "
                f"{key}. Give a difference that keeps it from 0 to 1, with 5 points as 0.05."
            )


def _of_the_reports(settings: Settings) -> Iterator[str]:
    if settings.reports is None:
        return
    if (answers := settings.data.answers) != "model":
        yield (
            f'data.answers = "{answers}" would add noise to reports that are blurred already. '
            "Remove it: answers are then drawn from the model fitted to the reports."
        )
    cost = settings.cost
    repeats_it = cost.chosen_noise_sd == settings.reports.noise_sd
    for key in cost.given("chosen_precision", *([] if repeats_it else ["chosen_noise_sd"])):
        yield f"[reports] already says what noise people chose. Remove cost.{key}."


def _of_the_costs(settings: Settings) -> Iterator[str]:
    cost = settings.cost
    if cost.at_people is not None and settings.mean_kept is None:
        other = "the costs are recovered" if settings.recovers_costs else "cost.scale fixes them"
        yield (
            f"cost.at_people says at what size cost.mean_kept sets the costs, but {other}. "
            "Remove cost.at_people, or set cost.mean_kept."
        )
    if cost.spread and settings.recovers_costs:
        yield (
            "Each person's cost is recovered from [reports], so cost.spread has no use. Remove it, "
            "or set cost.mean_kept."
        )
    if settings.policy.pay and cost.honest_price is None:
        yield (
            "policy.pay is money, and needs cost.honest_price to say what money is worth to "
            "people: the sum that the median person must be paid to add no noise."
        )
    estimator = settings.analyst.estimator
    if settings.contributors.criterion == "determinant" and estimator != "gls":
        yield (
            f'The criterion "determinant" goes only with GLS, and analyst.estimator is '
            f'"{estimator}". Change one of them.'
        )


def _of_the_promise(settings: Settings) -> Iterator[str]:
    privacy = settings.privacy
    if settings.answer_range is None:
        for key in sorted(privacy.model_dump(exclude_defaults=True)):
            yield (
                f"privacy.{key} needs answer_range as well, as in answer_range = [1, 7], or "
                'data.answer_type = "yes_no".'
            )
    if privacy.max_epsilon is not None and settings.noise.fails_because:
        yield (
            f"privacy.max_epsilon cannot be promised: {settings.noise.fails_because}. Set "
            'contributors.noise = "laplace".'
        )


def _of_the_questionnaire(settings: Settings) -> Iterator[str]:
    if (keys := settings.questionnaire) is None:
        return
    if keys.response_design and not settings.yes_no:
        yield (
            "[questionnaire] has chances that blur a yes/no answer, and this answer is a number. "
            'Give questionnaire.noise_sd, or set data.answer_type = "yes_no".'
        )
    if keys.noise_sd is not None and settings.yes_no:
        yield (
            "questionnaire.noise_sd is added to a number, and this answer is yes/no. Give "
            "questionnaire.flip_chance, or a design."
        )
    if settings.yes_no and (most := max(keys.levels or [0])) >= 1 / 2:
        yield (
            f"questionnaire.levels has {most:g}, but the levels of a yes/no answer are the chances "
            "of flipping it. Keep each below 0.5, at which a report says nothing."
        )


def _of_disobedience(settings: Settings) -> Iterator[str]:
    keys = settings.violations
    swept = {key.removeprefix("violations.") for key in settings.sweep}
    if not settings.yes_no:
        for key in [key for key in ("disobedience", "direct_denial") if getattr(keys, key)][:1]:
            yield (
                f"violations.{key} is of a yes/no answer, and this answer is a number. Remove it, "
                'or set data.answer_type = "yes_no".'
            )
    if keys.disobeying_share and not (keys.disobedience or "disobedience" in swept):
        yield (
            "violations.disobeying_share needs violations.disobedience to say what those people "
            'do: "deny", "say_no" or "random".'
        )
    if keys.disobedience and not (keys.given("disobeying_share") or "disobeying_share" in swept):
        yield "violations.disobedience needs violations.disobeying_share, such as 0.1."


def _of_the_prior(settings: Settings) -> Iterator[str]:
    asked = {"analyst.estimator": [settings.analyst.estimator], "study.fit": settings.study.fit}
    for key, estimators in asked.items():
        if settings.prior.honest_people and set(estimators or ()) - {"gls", None}:
            yield (
                "Only GLS can weigh prior.honest_people against the reports, and "
                f"{key} asks for another estimator. Remove one of them."
            )


def _of_the_play(settings: Settings) -> Iterator[str]:
    behaviours, honest = settings.behaviours.stated, settings.policy.honest_share
    if (total := settings.behaviours.total_share + honest) > 1 + _ROUNDING:
        shares = [f"behaviours.{name}.share" for name in behaviours]
        shares += ["policy.honest_share"] if honest else []
        yield (
            f"{' and '.join(shares)} add up to {100 * total:g}%, "
            "which is more than everyone. Lower one of them."
        )
