from ._common import InputError as InputError
from ._common import NoisegameWarning as NoisegameWarning
from ._experiment import experiment as experiment
from ._fit import fit as fit
from ._game import CustomCost as CustomCost
from ._game import Estimator as Estimator
from ._game import ExponentialCost as ExponentialCost
from ._game import Game as Game
from ._game import PowerCost as PowerCost
from ._game import Solution as Solution
from ._plan import plan as plan
from ._questionnaire import questionnaire as questionnaire
from ._run import run as run
from ._scenario import Scenario as Scenario
from ._scenario import ScenarioModel as ScenarioModel
from ._simulation import Analyst as Analyst
from ._simulation import Contributor as Contributor
from ._simulation import Report as Report
from ._simulation import Simulation as Simulation
from ._study import monte_carlo as monte_carlo
from ._study import study as study

__version__: str
