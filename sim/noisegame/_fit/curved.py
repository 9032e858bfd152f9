"""The model of a yes/no answer under a curved link, which can also estimate who disobeyed."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from noisegame._common import Array
from noisegame._fit.model import Model, with_correction
from noisegame._fit.record import EVERYONE
from noisegame._inference import (
    LEAST_FOUND,
    LINKS,
    Correction,
    CurveFit,
    Link,
    Margin,
    arms_check,
    fit_curve,
    mean_chance,
    mean_slope,
    p_value,
)
from noisegame._privacy import Disobedience, Flips


class CurvedModel(Model):
    """Under the linear link it is of a plain prevalence, which a curve keeps inside [0, 1]."""

    @cached_property
    def fit(self) -> CurveFit:
        reports = self.reports
        flips = reports.flips_in_effect if reports.assigned else None
        if reports.flips is None and not reports.added_variances.any():
            flips = Flips(0.0, 0.0)
        estimated = reports.disobedience if reports.disobeying_share is None else None
        return self._fit(reports.values, flips, estimated)

    @property
    def passes_over_reports(self) -> bool:
        return self.survey.sampling.fit_variance == "design"

    def values(self, contrasts: Array) -> Array:
        if self.link.curve is None:
            return contrasts[:, 0] * self._prevalence
        gradients = self._gradients(contrasts)
        return np.where(self.fit.determined(gradients), gradients @ self.fit.parameters, np.nan)

    def table(self, contrasts: Array, alpha: float) -> pd.DataFrame:
        table = self._table(self.values(contrasts), self._gradients(contrasts), alpha)
        if self.link.curve is None:
            table.loc[contrasts[:, 0] == 1, ["low", "high"]] = table[["low", "high"]].clip(0, 1)
        return table

    def correction(self, contrasts: Array) -> Correction:
        return self.fit.correction(self._gradients(contrasts), self.survey.sampling.fit_variance)

    def findings(self, rows: list[str], contrasts: Array) -> tuple[pd.DataFrame, dict[str, Any]]:
        fit, link, size = self.fit, self.link, len(self.names)
        combined = np.vstack([np.eye(size), contrasts])
        table = self.table(combined, self.alpha).set_axis(rows)
        if link.ratio:
            columns = [link.ratio, f"{link.ratio}_low", f"{link.ratio}_high"]
            with np.errstate(over="ignore"):
                table[columns] = np.exp(table[["estimate", "low", "high"]].to_numpy())
        heard, curve = fit.heard, fit.point.curve
        own = np.average(curve.yes * curve.no * fit.inside, weights=heard)
        added = heard @ np.broadcast_to(fit.added_variances, len(heard)) / heard.sum()
        worth = heard.sum() * (own / (own + added) if added else 1)
        variance = self.survey.sampling.fit_variance
        freedom = heard.sum() - len(fit.parameters) if variance == "hc3" else np.inf
        if variance == "design":
            freedom = fit.design.degrees_of_freedom_among(heard > 0)
        return table, {
            "inherent_variance": own,
            "effective_people": worth,
            "ols_effective_people": worth,
            "degrees_of_freedom": freedom if freedom == np.inf else round(freedom),
            "prevalences": [] if link.curve else self.names,
            "recommended": "likelihood" if fit.flips else "equations",
            "reason": "same",
            "log_likelihood": fit.log_likelihood,
            "at_boundary": [*table.index[~fit.determined(self._gradients(combined))]],
            **(self._margins() if link.curve else {}),
            **self._disobedience(),
        }

    def arms_agree(self) -> float | None:
        fit, flips = self.fit, self.reports.flips
        assert flips is not None
        return arms_check(flips, *fit.tangents(), fit.heard, fit.design) if fit.settled else None

    def value_under(self, contrast: Array, values: Array, flips: Flips) -> float:
        fit = self._fit(values, flips, None)
        return float(contrast @ fit.parameters) if fit.determined(contrast[None])[0] else np.nan

    @property
    def _curved_link(self) -> Link:
        return self.link if self.link.curve else LINKS["logit"]

    def _fit(self, values: Array, flips: Flips | None, kind: Disobedience | None) -> CurveFit:
        population = self.survey.population
        return fit_curve(
            population.design,
            values,
            self._curved_link,
            flips,
            added_variances=self.reports.added_variances,
            disobedience=kind,
            design=population.survey_design,
            counts=population.counts,
        )

    @property
    def _prevalence(self) -> float:
        fit = self.fit
        chances = np.where(fit.inside, fit.point.curve.yes, fit.point.curve.yes.round())
        return float(np.average(chances, weights=fit.objective.weights))

    def _gradients(self, contrasts: Array) -> Array:
        """Return them with respect to the fit's parameters."""
        scale = 1.0 if self.link.curve else self.fit.point.curve.slope[0]
        return scale * contrasts @ np.eye(len(self.names), len(self.fit.parameters))

    def _covariance(self, contrasts: Array) -> Array:
        return self.fit.covariance(self._gradients(contrasts), self.survey.sampling.fit_variance)

    def _table(
        self, values: Array, gradients: Array, alpha: float, variances: Array | None = None
    ) -> pd.DataFrame:
        fit, sampling = self.fit, self.survey.sampling
        if variances is None:
            variances = fit.variances(gradients, sampling.fit_variance)
        if sampling.effects:
            variances = variances * self._effect(fit.own_shares(gradients))
        found, freedom = correction = fit.correction(gradients, sampling.fit_variance)
        errors = np.sqrt(np.where(found >= LEAST_FOUND, variances, np.nan))
        with np.errstate(divide="ignore", invalid="ignore"):
            scales = errors / np.sqrt(found)
            reach, p = scales * -stdtrit(freedom, alpha / 2), p_value(values / scales, freedom)
        table = pd.DataFrame({"estimate": values, "se": errors})
        table = table.assign(low=values - reach, high=values + reach, p_value=p)
        return with_correction(table, correction) if sampling.fit_variance == "design" else table

    def _rows(self, margins: Mapping[str, Margin], variances: Array | None = None) -> pd.DataFrame:
        values = np.array([each.value for each in margins.values()])
        gradients = np.array([each.gradient for each in margins.values()])
        return self._table(values, gradients, self.alpha, variances).set_axis(list(margins))

    def _chances(self, margins: Mapping[str, Margin], variances: Array | None = None) -> Any:
        """Return their rows, with intervals made on the link's scale, and so inside [0, 1]."""
        table, link = self._rows(margins, variances), self._curved_link
        assert link.curve is not None
        index = link.index(table["estimate"].to_numpy())
        reach = (table["high"] - table["estimate"]).to_numpy() / link.curve(index).slope
        table = table.assign(low=link.mean(index - reach), high=link.mean(index + reach))
        return table.drop(columns="p_value").to_dict("index")

    def _margins(self) -> dict[str, Any]:
        fit, regressors = self.fit, self.survey.population.regressors
        assert regressors is not None
        if fit.at_infinity:  # the error of a chance at 0 or 1 is unknown, and so is that of a mean
            row = {"estimate": self._prevalence, "se": None, "low": None, "high": None}
            return {"predicted_chances": {EVERYONE: row} if fit.flips and fit.settled else {}}
        effects: dict[str, Margin] = {}
        chances: dict[str, Margin] = {}
        place_of = {name: i for i, name in enumerate(self.names)}
        for name, slopes, levels in regressors.variables():
            if slopes is not None:
                effects[name] = mean_slope(
                    fit, [*map(place_of.__getitem__, slopes.names)], slopes.values
                )
                continue
            at = {
                level: mean_chance(fit, [*map(place_of.__getitem__, names)], values)
                for level, (values, names) in levels or ()
            }
            (_, reference), *others = at.items()
            chances |= {f"{name} = {level}": chance for level, chance in at.items()}
            for level, chance in others:
                effects[name if name in place_of else f"{name}[T.{level}]"] = chance.less(reference)
        everyone, variances = mean_chance(fit), None
        if self.survey.sampling.fit_variance != "model":
            variances = np.array([fit.variance_of_mean(everyone.gradient, fit.point.curve.yes)])
        return {
            "marginal_effects": self._rows(effects).to_dict("index") if effects else {},
            "predicted_chances": self._chances({EVERYONE: everyone}, variances)
            | (self._chances(chances) if chances else {}),
        }

    def _disobedience(self) -> dict[str, Any]:
        fit, kind = self.fit, self.fit.objective.disobedience
        if kind is None:
            return {}
        gradient = np.eye(len(fit.parameters))[-1:]
        share = fit.share if fit.determined(gradient)[0] else np.nan
        row = self._table(np.array([share]), gradient, self.alpha).iloc[0]
        found = {"kind": kind.name, "share": share, "estimated": True, "se": row["se"]}
        return {"disobedience": found | dict(row[["low", "high"]].clip(0, 1))}
