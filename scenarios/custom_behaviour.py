"""Override one method, and people behave differently."""

import numpy as np
import pandas as pd

import noisegame as ng


class Cautious(ng.Contributor):
    """Goes halfway to the best response, and so finds the same equilibrium."""

    def choose(self) -> float:
        return (self.precision + self.best_response()) / 2


class Conscientious(ng.Contributor):
    """Every third person feels bound to keep half of their precision. The rest then give less."""

    def choose(self) -> float:
        duty = 0.5 / self.model.game.inherent_variance if self.person % 3 == 0 else 0.0
        return max(self.best_response(), duty)


rng = np.random.default_rng(1)
features = np.column_stack([np.ones(90), rng.normal(size=90)])
game = ng.Game(features, cost=ng.PowerCost(scale=0.01, exponent=2))

endings = {}
for behaviour in (ng.Contributor, Cautious, Conscientious):
    run = ng.Simulation(game, beta=[1, 2], rng=1, contributor=behaviour).run()
    endings[behaviour.__name__] = {
        "outcome": run.outcome,
        "rounds": run.rounds,
        "kept_by_every_third": run.people["kept"][::3].mean(),
        "kept_by_the_rest": run.people["kept"][run.people.index % 3 > 0].mean(),
        "estimation_cost": run.history["estimation_cost"].iloc[-1],
    }
print(pd.DataFrame.from_dict(endings, orient="index").to_string(float_format="{:.3f}".format))
