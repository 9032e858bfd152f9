"""Private pricing of a digital good: exact mechanisms, and buyers who may lie to them.

This simulates mechanisms. A real release of private data needs a hardened library, such as OpenDP.
"""

# The aliased names are for noisegame's other packages, and are no part of the public interface.
from noisegame.market._agents import Buyer
from noisegame.market._bids import BEHAVIOURS as BEHAVIOURS
from noisegame.market._grid import running_sum as running_sum
from noisegame.market._inputs import member_list as member_list
from noisegame.market._market import MECHANISMS as MECHANISMS
from noisegame.market._market import Market
from noisegame.market._market import caveats_of as caveats_of
from noisegame.market._market import lottery_of as lottery_of
from noisegame.market._model import MarketRun as MarketRun
from noisegame.market._model import MarketSimulation

__all__ = ["Buyer", "Market", "MarketSimulation"]
