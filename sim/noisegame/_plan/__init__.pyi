from .job import FILE_NAMES as FILE_NAMES
from .job import Planning as Planning
from .job import plan as plan
