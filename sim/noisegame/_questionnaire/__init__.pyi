from .job import FILE_NAMES as FILE_NAMES
from .job import questionnaire as questionnaire
