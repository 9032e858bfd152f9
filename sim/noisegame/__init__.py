"""Simulate people who add noise to their answers, and what becomes of the regression."""

import lazy_loader

__version__ = "0.2.0"

# Names are imported on first use, so that `noisegame --help` loads neither numba nor Mesa.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
