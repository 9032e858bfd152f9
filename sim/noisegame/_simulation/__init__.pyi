from .activation import settle as settle
from .agents import Contributor as Contributor
from .agents import Report as Report
from .answers import truth_and_answers as truth_and_answers
from .model import Simulation as Simulation
from .result import Run as Run
from .violations import Violations as Violations
