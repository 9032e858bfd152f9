"""The job `experiment`: Monte Carlo over any function that builds a simulation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
