"""Best responses in turn find the equilibrium; simultaneous ones cycle until they are damped."""

import numpy as np
import pandas as pd

import noisegame as ng

rng = np.random.default_rng(1)
people = 200
features = np.column_stack([np.ones(people), rng.normal(size=(people, 2))])
game = ng.Game(features, cost=ng.PowerCost(scale=rng.lognormal(-6, 0.5, people), exponent=1.5))
print(game.equilibrium(), end="\n\n")

endings = {}
for label, order, damping in [
    ("shuffled", "shuffled", None),
    ("fixed", "fixed", None),
    ("simultaneous", "simultaneous", None),
    ("simultaneous, damped", "simultaneous", 0.3),
]:
    model = ng.Simulation(game, beta=[1, 2, -1], rng=1, order=order, damping=damping)
    run = model.run(max_rounds=200)
    last = run.history.iloc[-1]
    endings[label] = {
        "outcome": run.outcome,
        "rounds": run.rounds,
        "potential_gap": last["potential_gap"],
        "distance": last["distance"],
    }
print(pd.DataFrame.from_dict(endings, orient="index"))
