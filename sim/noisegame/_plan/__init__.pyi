from .job import FILE_NAMES as FILE_NAMES
from .job import Staged as Staged
from .job import plan as plan
