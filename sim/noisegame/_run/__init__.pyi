from .caveats import game_caveats as game_caveats
from .chart_data import convergence_path as convergence_path
from .chart_data import drawn_people as drawn_people
from .chart_data import honest_fit as honest_fit
from .chart_data import named_history as named_history
from .job import file_names as file_names
from .job import opening as opening
from .job import run as run
