from .designs import DesignRow as DesignRow
from .job import FILE_NAMES as FILE_NAMES
from .job import Planning as Planning
from .job import plan as plan
from .tables import headcount as headcount
from .tables import noise_of as noise_of
from .tables import title_of as title_of
from .words import steadiness as steadiness
