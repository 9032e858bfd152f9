from .game_study import monte_carlo as monte_carlo
from .job import study as study
from .job import unsaved_study as unsaved_study
