"""Repeat any kind of experiment in every cell of a sweep: on workers, resumably, with a report."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
