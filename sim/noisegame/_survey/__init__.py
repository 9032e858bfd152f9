"""The one model of a survey, which every job shares. It knows nothing of a scenario's keys."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
