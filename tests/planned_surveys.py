"""Pilots to plan from, and an equilibrium solver that shares nothing with the package."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import noisegame as ng
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._scenario import resolve


def pilot_table(people, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=people),
            "group": np.resize(["a", "b", "a", "c"], people),
            "worry": rng.lognormal(0, 0.7, people),
            "shape": np.resize([1.5, 2.0, 3.0], people),
        }
    )
    return frame.assign(y=1 + 0.5 * frame.x + rng.normal(size=people))


def features_of(frame):
    """Return the model matrix of "y ~ x + group"."""
    return np.column_stack([np.ones(len(frame)), frame.x, frame.group == "b", frame.group == "c"])


def scenario_of(frame, formula="y ~ x + group", **settings):
    keys = {key.replace("__", "."): value for key, value in settings.items()}
    keys = {"contributors.criterion": "prediction"} | keys
    return ng.Scenario.from_frame(frame, formula=formula, settings=keys)


def guessed(frame, formula="y ~ x + group", **settings):
    """Return a scenario with chosen noise and known variances, in which the normal law is exact."""
    scale = {"cost__at_people": len(frame)}
    if any(key.startswith(("cost__scale", "cost__chosen")) for key in settings):
        scale = {}
    return scenario_of(frame, formula, **scale | {"design__variance": "model"} | settings)


def identical_people(people, **settings):
    """Return a survey of a plain mean, with the inherent variance 1."""
    frame = pd.DataFrame({"y": np.arange(float(people))})
    stated = {"data__inherent_variance": 1, "contributors__criterion": "trace"}
    return guessed(frame, "y ~ 1", **stated | settings)


def curve(scenario, column=0):
    resolved = resolve(scenario)
    return strategic_curve(
        Recruits(resolved.survey, np.eye(len(resolved.survey.baseline.beta))[column])
    )


def solved_directly(features, cost, floors, criterion, estimator):
    """Return the precisions and the covariance that minimise the potential, for σ² = 1."""
    people, plain = len(features), np.linalg.pinv(features)

    def covariance(precisions):
        if estimator == "ols":
            return plain / precisions @ plain.T
        return np.linalg.inv(features.T * precisions @ features)

    def potential(precisions):
        v = covariance(precisions)
        scores = {
            "trace": np.trace(v),
            "prediction": np.trace(features @ v @ features.T) / people,
            "frobenius_squared": np.sum(v * v),
        }
        return scores[criterion] + cost(precisions)[floors < 1].sum()

    def with_gradient(precisions):
        steps = precisions + 1e-30j * np.eye(people)
        return potential(precisions), np.array([potential(step).imag for step in steps]) / 1e-30

    found = minimize(
        with_gradient,
        np.ones(people),
        jac=True,
        bounds=[(max(floor, 1e-9), 1) for floor in floors],
        method="L-BFGS-B",
        options={"ftol": 1e-16, "gtol": 1e-11},
    )
    return found.x, covariance(found.x)
