from .job import experiment as experiment
