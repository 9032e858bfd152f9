"""Five behaviours and best responders in one small world: what each kind keeps and bears."""

from functools import partial

import networkx as nx

import noisegame as ng
from noisegame.behaviours import Honest, Imitator, Learner, Logit, Reciprocator

game = ng.Scenario.load("free_riding").game()
model = ng.Simulation(
    game,
    contributor={  # the last 20% best-respond
        Honest: 0.05,
        partial(Logit, temperature=0.5): 0.2,
        Imitator: 0.2,
        partial(Reciprocator, ratio=0.9): 0.2,
        Learner: 0.15,
    },
    network=nx.watts_strogatz_graph(200, 6, 0.1, seed=1),
    agent_reporters={"behaviour": "behaviour", "kept": "kept"},
    rng=1,
)
run = model.run(max_rounds=100)

records = model.datacollector.get_agent_vars_dataframe()
late = records[records.index.get_level_values("Step") > 50]
table = run.people.groupby("behaviour").agg(people=("kept", "size"), cost=("cost", "mean"))
table.insert(1, "kept_after_round_50", late.groupby("behaviour")["kept"].mean())
print(table.to_string(float_format="{:.4f}".format))
print(f"\nAt the equilibrium people keep {game.equilibrium().kept.mean():.3f} on average.")
