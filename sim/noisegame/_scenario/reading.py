"""A table's people, with the further columns and the blurred reports that keys describe."""

from typing import Literal

import numpy as np

from noisegame._common import Array, InputError, printable
from noisegame._game import DesignMatrix
from noisegame._inference import SurveyDesign
from noisegame._privacy import DISOBEDIENCE, NOISES, Flips
from noisegame._scenario.keys.noise import ReportKeys
from noisegame._scenario.keys.settings import Settings
from noisegame._survey import Population, Reports
from noisegame._tables import ModelData, Table, model_data, with_written_chances

_BOUNDS = {
    "above": (np.less_equal, "must be above {:g}"),
    "at_least": (np.less, "must be at least {:g}"),
    "at_most": (np.greater, "must be at most {:g}"),
}


def table_population(table: Table, settings: Settings) -> Population:
    """Return a table's people, with the further columns that keys name."""
    keys, named, design = settings.data, settings.columns, settings.design
    if keys.formula is None:
        raise InputError('data.formula is missing. Add one such as formula = "answer ~ age".')
    blurred = settings.reports
    noise = {
        f"reports.{k}": v
        for k, v in (blurred.noise if blurred else {}).items()
        if isinstance(v, str)
    }
    numbers = named | ({"design.weights": design.weights} if design.weights else {})
    chances = noise.values() if blurred and blurred.response_design else ()
    data = model_data(
        table,
        keys.formula,
        with_written_chances(table, chances, keys),
        extra_columns=tuple(numbers.values()),
        label_columns=tuple(filter(None, (design.strata, design.clusters))),
        noise_columns=tuple(noise.values()),
        reserved=tuple(filter(None, (design.weights, keys.counts))),
        yes_no=settings.yes_no and (blurred is None or blurred.noise_sd is None),
        refusals=blurred is not None,
        weights=design.weights,
        counts=keys.counts,
    )
    for key, column in (numbers | noise).items():
        _check_bounds(table, data, key, column, settings)
    counts = data.extra[keys.counts] if keys.counts else None
    if keys.counts and not data.extra[keys.counts].any():
        raise InputError(
            f"{table.place(keys.counts)}: every count is 0, so there is nobody. In data.counts, "
            "name the column that says how many people each row stands for."
        )
    if blurred and keys.counts:
        _require_whole(table, data, keys.counts)
    return Population(
        design=DesignMatrix.of(data.features, names=data.coefficient_names),
        coefficient_names=data.coefficient_names,
        answer_name=data.answer_name,
        counts=1.0 if counts is None else counts,
        table_answers=None if blurred else data.answers,
        reports=_reports(table, data, counts, settings) if blurred else None,
        survey_design=_survey_design(data, counts, settings),
        columns=data.extra,
        columns_read=data.columns,
        regressors=data.regressors if blurred else None,
        source_rows=data.source_rows,
        rows_dropped=data.rows_dropped,
        caveats=data.caveats,
    )


def _check_bounds(table: Table, data: ModelData, key: str, column: str, settings: Settings) -> None:
    for bound, limit in settings.column_bounds(key).items():
        breaks, rule = _BOUNDS[bound]
        if (faulty := breaks(data.extra[column], limit)).any():
            rule = rule.format(limit).replace("must be at least 0", "cannot be negative")
            raise InputError(
                f"{table.place(column, data.source_rows[faulty])}: {key} {rule}, and "
                f"{data.extra[column][faulty][0]:g} was found. Correct the table, or {key}. If "
                "the value marks a gap, list it in data.missing_codes."
            )
        if (key, bound) == ("data.counts", "at_most") and data.extra[column].sum() > limit:
            raise InputError(
                f"{table.place(column)}: data.counts adds up to more than the limit of {limit:g} "
                "people. If the column holds sampling weights, name it in design.weights instead."
            )


def _survey_design(
    data: ModelData, counts: Array | None, settings: Settings
) -> SurveyDesign | None:
    if not (columns := settings.design.columns):
        return None
    labels = {key: data.labels[name] for key, name in columns.items() if key != "weights"}
    others = {key: data.others.labels[columns[key]] for key in labels}
    return SurveyDesign.of(
        len(data.answers),
        weights=data.extra[columns["weights"]] if "weights" in columns else None,
        counts=counts,
        names=columns,
        source_rows=data.source_rows,
        others=others | {"counts": data.others.counts},
        **labels,
    )


def _require_whole(table: Table, data: ModelData, column: str) -> None:
    counts = data.extra[column]
    if (faulty := counts % 1 != 0).any():
        raise InputError(
            f"{table.place(column, data.source_rows[faulty])}: data.counts is "
            f"{counts[faulty][0]:g}, but real reports come from whole people. If the column holds "
            "sampling weights, name it in design.weights instead."
        )


def _reports(table: Table, data: ModelData, counts: Array | None, settings: Settings) -> Reports:
    keys = settings.reports
    assert keys is not None
    sent, refused = data.answers, np.isnan(data.answers)
    if refused.all():
        raise InputError(f'Every answer in "{data.answer_name}" is blank, so nobody reported.')
    levels = [
        np.where(refused, 0.0, data.extra[value] if isinstance(value, str) else value)
        for value in keys.noise.values()
    ]
    if data.answer_stretch is None and any(level.any() for level in levels):
        raise InputError(
            f'data.formula: "{printable(data.answer_name)}" is not a linear function of the '
            "reports. Only a linear function of a noisy report is unbiased for that of the answer. "
            f'Fit "{printable(data.columns[0].name)}" as it came. If the noise was added after '
            "this calculation, put its result in a column of its own, and fit that."
        )
    flips = None
    kind, share = keys.disobedience and DISOBEDIENCE[keys.disobedience], keys.disobeying_share
    if keys.response_design:
        flips = _flips(table, data, keys, levels)
        in_effect = kind.flips(flips, share) if kind and share else flips
        if in_effect.tells_nothing.any():
            raise InputError(
                f"With reports.disobeying_share = {share:g}, a report says nothing of the answer: "
                "a 1 is then as likely for a yes as for a no. Check the share and its kind."
            )
        values, people = in_effect.unbiased(sent), 1.0 if counts is None else counts
        prevalence = np.average(np.nan_to_num(values), weights=~refused * np.float64(people))
        noise, added = NOISES["randomised_response"], in_effect.variance(prevalence.clip(0, 1))
        epsilons = flips.epsilon
    else:
        values, added, epsilons = sent, levels[0] ** 2, None
        noise = settings.noise if settings.noise.additive else NOISES["gaussian"]
        if (span := settings.answer_range) is not None:
            epsilons = noise.epsilon(added, span[1] - span[0], settings.privacy.delta)
        added = added * (data.answer_stretch or 1.0) ** 2
    epsilons = None if epsilons is None else np.where(refused, 0, epsilons)
    one_level = not any(np.ptp(level[~refused]) for level in levels)
    return Reports(
        values,
        added,
        epsilons,
        noise,
        flips,
        headline_estimator(settings),
        assigned=bool(one_level or keys.design or kind) if keys.assigned is None else keys.assigned,
        design=keys.response_design if keys.design else None,
        disobedience=kind,
        disobeying_share=share,
    )


def _flips(table: Table, data: ModelData, keys: ReportKeys, levels: list[Array]) -> Flips:
    """Return each row's chances, which are 0 for a refusal."""
    design, heard = keys.response_design, ~np.isnan(data.answers)
    assert design is not None
    chances = dict(zip(keys.noise, levels, strict=True))
    if columns := [value for value in keys.noise.values() if isinstance(value, str)]:
        for faulty, fault in design.faults({key: each[heard] for key, each in chances.items()}):
            place = table.place(columns[0], data.source_rows[heard][faulty])
            raise InputError(f"{place}: in [reports], {fault}")
    flips = design.flips(chances)
    return Flips(flips.false_yes * heard, flips.false_no * heard)


def headline_estimator(settings: Settings) -> Literal["ols", "gls"]:
    """GLS is the game's default, but real reports get it only when the scenario says so."""
    analyst = settings.analyst
    return "gls" if analyst.given("estimator") and analyst.estimator == "gls" else "ols"
