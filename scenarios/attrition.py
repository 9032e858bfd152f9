"""A panel loses the fifth who bear the most in each wave, and is then topped up."""

import numpy as np
import pandas as pd

import noisegame as ng

rng = np.random.default_rng(1)
features = np.column_stack([np.ones(200), rng.normal(size=200)])
game = ng.Game(features, cost=ng.PowerCost(scale=rng.lognormal(-5, 0.5, 200), exponent=2))
model = ng.Simulation(game, beta=[1, 2], rng=1)

waves = {}
for wave in ("first", "second", "third", "fourth", "topped up"):
    if wave == "topped up":
        stayers = list(model.contributors)
        for _ in range(200 - len(stayers)):
            model.add_contributor([1, rng.normal()], like=model.random.choice(stayers))
    elif wave != "first":
        burdened = model.contributors.sort(lambda agent: agent.privacy_cost(agent.precision))
        burdened.select(at_most=0.2).do("remove")
    run = model.run()  # the game has changed, so play goes on to its own equilibrium
    last = run.history.iloc[-1]
    waves[wave] = {"people": len(run.people), "outcome": run.outcome}
    waves[wave] |= last[["mean_kept", "estimation_cost"]].to_dict()
print(pd.DataFrame.from_dict(waves, orient="index").to_string(float_format="{:.4f}".format))
