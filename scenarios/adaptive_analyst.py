"""An analyst who raises the pay until the estimate is as precise as they need."""

import numpy as np

import noisegame as ng

TARGET = 0.03  # for the sum of the two coefficients' variances


class Bidder(ng.Analyst):
    def step(self) -> None:
        latest = self.model.history.iloc[-1]
        if self.model.outcome == "converged" and latest["estimation_cost"] > TARGET:
            self.model.announce(pay=self.model.game.pay + 0.002)  # so play goes on


rng = np.random.default_rng(1)
features = np.column_stack([np.ones(100), rng.normal(size=100)])
game = ng.Game(features, cost=ng.PowerCost(scale=0.01, exponent=2))

pay = {"pay": lambda model: model.game.pay}
run = ng.Simulation(game, beta=[1, 2], rng=1, analyst=Bidder, model_reporters=pay).run()

columns = ["round", "mean_kept", "estimation_cost", "payments"]
print(run.history.groupby("pay")[columns].last().to_string(float_format="{:.4f}".format))
print(f"\nOutcome: {run.outcome}, after {run.rounds} rounds.")
