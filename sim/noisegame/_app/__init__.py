"""The visual server. Only `server`, `origin_check` and `page` know of Solara."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
