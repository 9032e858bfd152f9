"""What one person's precision z does to the estimation cost, while everyone else's is held."""

import math
from typing import NamedTuple

from noisegame._game.response.compiling import helper


class Stake(NamedTuple):
    """The part of the estimation cost that one person controls.

    It is a quadratic in 1/(z + ρ) and 1/z, or else v/(z + ρ)^power.
    """

    others: float  # ρ
    v: float
    d: float
    vv: float
    dd: float
    vd: float
    power: float


@helper
def stake_cost(stake: Stake, precision: float) -> float:
    """Return f(z) − f(∞), which is infinite where there would be no estimate."""
    if precision == 0 and is_needed(stake):
        return math.inf
    a = 1 / (precision + stake.others)
    if stake.power != 1:
        return stake.v * a**stake.power
    b = 1 / precision if precision > 0 else 0.0
    return (stake.v + stake.vv * a + stake.vd * b) * a + (stake.d + stake.dd * b) * b


@helper
def marginal_benefit(stake: Stake, precision: float) -> tuple[float, float]:
    """Return −f′(z) and f″(z), for z > 0."""
    a, b = 1 / (precision + stake.others), 1 / precision
    if stake.d == stake.vv == stake.dd == 0:  # a power of z + ρ alone, as under GLS and a trace
        benefit = stake.power * stake.v * (a if stake.power == 1 else a**stake.power) * a
        return benefit, (1 + stake.power) * benefit * a
    by_a = (stake.v + 2 * stake.vv * a + stake.vd * b) * a * a
    by_b = (stake.d + 2 * stake.dd * b + stake.vd * a) * b * b
    cross = stake.vv * a**4 + stake.dd * b**4 + stake.vd * (a * b) ** 2
    return by_a + by_b, 2 * (by_a * a + by_b * b + cross)


@helper
def is_needed(stake: Stake) -> bool:
    """Return whether there is no estimate without this person."""
    return stake.others == 0 or stake.d > 0 or stake.dd > 0


@helper
def leaves(stake: Stake, precision: float, net_cost: float, current: float) -> bool:
    """Return whether opting out beats giving `precision`. In a tie, people stay as they are."""
    staying, leaving = net_cost + stake_cost(stake, precision), stake_cost(stake, 0.0)
    return leaving < staying or (leaving == staying and current == 0)
