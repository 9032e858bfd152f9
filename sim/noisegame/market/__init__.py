"""Private pricing of a digital good: exact mechanisms, and buyers who may lie to them.

This simulates mechanisms. A real release of private data needs a hardened library, such as OpenDP.
"""

from noisegame.market._agents import Buyer
from noisegame.market._market import Market
from noisegame.market._model import MarketSimulation

__all__ = ["Buyer", "Market", "MarketSimulation"]
