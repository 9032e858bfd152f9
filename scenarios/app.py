"""An ordinary Mesa app. Copy it, and rewrite `Mine.choose` to watch a behaviour of your own.

Start it with `python tasks.py app`, and a copy with `python tasks.py app my_app.py`.
"""

import solara
from matplotlib.figure import Figure
from mesa.visualization import Slider, SolaraViz, make_plot_component
from mesa.visualization.utils import update_counter

import noisegame as ng
from noisegame import behaviours


class Mine(ng.Contributor):
    """Gives twice what is best for them, as far as the rules allow."""

    def choose(self) -> float:
        return min(2 * self.best_response(), 1 / self.model.game.inherent_variance)


KINDS = {"Mine": Mine} | {name: getattr(behaviours, name) for name in behaviours.__all__}


class Survey(ng.ScenarioModel):
    """A share of the people have one behaviour, and the rest best-respond."""

    def __init__(self, behaviour="Mine", share=0.3, **kwargs):
        super().__init__("free_riding", contributor={KINDS[behaviour]: share}, **kwargs)
        self.datacollector.collect(self)  # so that the plots begin with the start


@solara.component
def People(model):
    update_counter.get()  # draw again after each step
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for name, group in model.people.assign(x=model.game.features[:, 1]).groupby("behaviour"):
        axes.scatter(group["x"], group["kept"], s=15, label=name)
    axes.set(xlabel="Feature", ylabel="Share of precision kept", ylim=(-0.03, 1.03))
    figure.legend(loc="outside upper center", ncols=2)
    solara.FigureMatplotlib(figure, format="png")


def status(model):
    people = len(model.contributors)
    return solara.Text(f"{people} people, round {model.round}: {model.outcome or 'playing'}")


PARAMETERS = {
    "behaviour": {"type": "Select", "label": "Behaviour", "value": "Mine", "values": list(KINDS)},
    "share": Slider("Share who have it", 0.3, 0.0, 1.0, 0.05),
    "data.people": Slider("People", 200, 20, 1000, 20),
    "seed": Slider("Seed", 1, 0, 100, 1),
}
PLOTS = [People, make_plot_component("mean_kept"), make_plot_component("estimation_cost"), status]


@solara.component
def Page():
    model = solara.use_memo(Survey, [])  # one for each browser window
    SolaraViz(model, components=PLOTS, model_params=PARAMETERS, name="noisegame")
