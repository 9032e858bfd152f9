"""Mesa's batch_run sweeps any scenario keys. The larger the survey, the less each person gives."""

import mesa
import pandas as pd

import noisegame as ng

if __name__ == "__main__":  # needed as soon as number_processes is above 1
    rows = mesa.batch_run(
        ng.ScenarioModel,
        parameters={
            "source": "free_riding",
            "data.people": [50, 200, 800],
            "seed": range(3),  # the scenario's own seed, which every version of Mesa treats alike
        },
        number_processes=1,
        display_progress=False,
    )
    means = pd.DataFrame(rows).groupby("data.people")[["round", "mean_kept", "estimation_cost"]]
    print(means.mean().to_string(float_format="{:.3f}".format))
