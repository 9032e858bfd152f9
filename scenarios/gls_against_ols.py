"""Announcing an estimator changes how people play, so GLS is not always the better one."""

import numpy as np
import pandas as pd

import noisegame as ng

rng = np.random.default_rng(1)
features = np.column_stack([np.ones(100), rng.normal(size=100)])
games = {
    "100 people, quadratic costs": ng.Game(
        features, cost=ng.PowerCost(scale=rng.lognormal(-4, 1, 100), exponent=2)
    ),
    # Under GLS the first person leaves it all to the second. OLS cannot do without either.
    "2 people, linear costs": ng.Game([[1], [1]], cost=ng.PowerCost(scale=[1, 0.25], exponent=1)),
}

rows = []
for label, game in games.items():
    for estimator in ("gls", "ols"):
        run = ng.Simulation(game.replace(estimator=estimator), rng=1).run()
        last = run.history.iloc[-1]
        rows.append((label, estimator, run.outcome, last["mean_kept"], last["estimation_cost"]))

columns = ["game", "announced", "outcome", "mean_kept", "estimation_cost"]
print(pd.DataFrame(rows, columns=columns).to_string(index=False, float_format="{:.4g}".format))
