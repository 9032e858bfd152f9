from .caveats import survey_caveats as survey_caveats
from .job import file_names as file_names
from .job import run as run
from .summary import named_history as named_history
