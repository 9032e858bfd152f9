"""Privacy costs: a family a file, and their calibration."""
