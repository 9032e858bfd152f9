"""`fit`: analyse the reports of a survey in which people really added noise."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
