"""The linear model of the unbiased reports, by OLS and GLS."""

from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Array
from noisegame._fit.model import Model, with_correction
from noisegame._game import reciprocal
from noisegame._inference import Correction, Estimates, Fit, FittedReports, Inference, arms_check
from noisegame._privacy import Flips

_AT_ONCE = 2**24  # numbers in the weights of the estimates that are worked out together


class LinearModel(Model):
    @property
    def fitted(self) -> FittedReports:
        return self.survey.population.fitted

    def values(self, contrasts: Array) -> Array:
        return contrasts @ self.fitted.beta

    def table(self, contrasts: Array, alpha: float) -> pd.DataFrame:
        fit, tables = self.fitted.headline, []
        for part in np.array_split(contrasts, 1 + contrasts.size * len(fit.features) // _AT_ONCE):
            if len(part):
                tables.append(_frame(self._estimates(fit, part, alpha)).tail(len(part)))
        return pd.concat(tables, ignore_index=True)

    def correction(self, contrasts: Array) -> Correction:
        whole = self._estimates(self.fitted.headline, contrasts, self.alpha).inference.correction
        return Correction(*(each[-len(contrasts) :] for each in whole))

    def findings(self, rows: list[str], contrasts: Array) -> tuple[pd.DataFrame, dict[str, Any]]:
        fitted = self.fitted
        ols = self._estimates(fitted.ols, contrasts, self.alpha)
        gls = ols if fitted.same_fits else self._estimates(fitted.gls, contrasts, self.alpha)
        headline = gls if fitted.estimator == "gls" else ols
        fits = {"": headline, "ols_": ols, "gls_": gls}
        table = pd.concat([_frame(each).add_prefix(key) for key, each in fits.items()], axis=1)
        table.index = pd.Index(rows)
        stated = "stated" if fitted.estimator == "gls" else "default"
        return table, {
            "inherent_variance": fitted.inherent_variance,
            "effective_people": fitted.effective_people("gls"),
            "ols_effective_people": fitted.effective_people("ols"),
            "degrees_of_freedom": fitted.ols.freedom(self.survey.sampling.fit_variance),
            "prevalences": [*table.index[headline.inference.is_share]],
            "binomial": [rows[place] for place in headline.inference.groups],
            "failed_design": [*table.index[headline.impossible]],
            "recommended": fitted.estimator,
            "reason": "same" if fitted.same_fits else stated,
        }

    def arms_agree(self) -> float | None:
        fitted, flips = self.fitted, self.reports.flips
        assert flips is not None
        residuals = fitted.residuals(fitted.ols)
        return arms_check(flips, residuals, fitted.features.rows, fitted.heard, fitted.design)

    def value_under(self, contrast: Array, values: Array, flips: Flips) -> float:
        return float(contrast @ self.fitted.headline.estimates(np.nan_to_num(values)))

    def _covariance(self, contrasts: Array) -> Array:
        variance, fitted = self.survey.sampling.fit_variance, self.fitted
        return contrasts @ fitted.headline.stated_covariance(variance, fitted.values) @ contrasts.T

    def _estimates(self, fit: Fit, contrasts: Array, alpha: float) -> Estimates:
        """Return those of the coefficients, and then of the contrasts."""
        sampling, fitted = self.survey.sampling, self.fitted
        fit = fit.with_contrasts(contrasts) if len(contrasts) else fit
        honest = None if fitted.added_variances.any() else Flips(0.0, 0.0)
        flips, yes_no = self.reports.flips_in_effect or honest, self.survey.answers.kind.yes_no
        found = Inference(fit, sampling.fit_variance, alpha, yes_no, flips).of(fitted.values)
        if not sampling.effects:
            return found
        of_noise = fit.covariance(fitted.added_variances).diagonal()
        # Reports that show no spread at all cannot say how much of it is the answers' own.
        own = np.where(found.errors > 0, 1 - of_noise * reciprocal(found.errors**2), 1).clip(0)
        return found.inflated(self._effect(own))


def _frame(found: Estimates) -> pd.DataFrame:
    low, high = found.interval()
    frame = pd.DataFrame({"estimate": found.values, "se": found.errors})
    frame = frame.assign(low=low, high=high, p_value=found.p_values())
    frame.loc[found.impossible, ["low", "high", "p_value"]] = np.nan
    inference = found.inference
    return with_correction(frame, inference.correction) if inference.is_corrected else frame
