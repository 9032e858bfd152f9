"""The pay and the size that meet the goal for the least money."""

import math
from typing import TypedDict

from scipy.optimize import minimize_scalar

from noisegame._plan.curve import Fixed
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.remembering import remembered
from noisegame._plan.search import Need, people_needed_roughly

PAY = "policy.pay"
OTHER_PRICES = (0.5, 2.0)  # as multiples of the honest price
_LEAST, _FIRST, _MOST = -30, -3, 30  # pay is tried at the honest price times 2 to these powers


class PriceRow(TypedDict):
    honest_price: float
    pay: float
    people_needed: int | None
    people_needed_at_most: int | None
    total: float
    people_needed_at_planned_pay: int | None
    people_needed_at_most_at_planned_pay: int | None


class Cheapest(TypedDict):
    pay: float
    people_needed: int | None
    people_needed_at_most: int | None
    total: float
    total_paid: float
    mean_kept: float
    basis: str
    by_honest_price: list[PriceRow]


def people_at_most(recruits: Recruits, goal: float) -> int | None:
    """Return how many are enough, however little they care for accuracy, if any number is."""
    if recruits.survey.play.estimator == "best":  # its weights turn on what they care
        return None
    return people_needed_roughly(Fixed(recruits, None), goal).people


class PayRates:
    """Plans by the pay's ratio to the honest price, which is all that people respond to."""

    def __init__(self, recruits: Recruits, goal: float) -> None:
        price = recruits.survey.people.costs.honest_price
        assert price, "pay has no meaning without an honest price"
        self._recruits, self._goal, self._price = recruits, goal, price

    def people_at(self, pay: float, multiple: float) -> int | None:
        """Return the people needed at this pay, if the honest price is a multiple of the guess."""
        return self.plan(pay / (multiple * self._price))[0].people

    def cheapest(self, per_person: float) -> Cheapest | None:
        """Return the cheapest plan, or None if no pay brings the goal within reach."""
        prices = sorted(self._price * multiple for multiple in (1, *OTHER_PRICES))
        pays = {price: self._cheapest_pay(price, per_person) for price in prices}
        pay = pays[self._price]
        need, kept = self.plan(pay / self._price)
        if need.people is None:
            return None
        rows = [self._row(price, pays[price], pay, per_person) for price in prices]
        return {
            "pay": pay,
            "people_needed": need.people,
            "people_needed_at_most": self._at_most(pay / self._price),
            "total": need.people * (per_person + pay * kept),
            "total_paid": need.people * pay * kept,
            "mean_kept": kept,
            "basis": need.basis,
            "by_honest_price": rows,
        }

    def _row(self, price: float, pay: float, planned_pay: float, per_person: float) -> PriceRow:
        need, kept = self.plan(pay / price)
        return {
            "honest_price": price,
            "pay": pay,
            "people_needed": need.people,
            "people_needed_at_most": self._at_most(pay / price),
            "total": (need.people or math.nan) * (per_person + pay * kept),
            "people_needed_at_planned_pay": self.plan(planned_pay / price)[0].people,
            "people_needed_at_most_at_planned_pay": self._at_most(planned_pay / price),
        }

    def _cheapest_pay(self, price: float, per_person: float) -> float:
        def total(ratio: float) -> float:
            need, kept = self.plan(ratio)
            if need.people is None:
                return math.inf
            # Whole people would make the total jump, by more than it changes near its least.
            return (need.people - need.spare) * (per_person + ratio * price * kept)

        best = _FIRST
        for power in range(_FIRST + 1, _MOST):
            need, kept = self.plan(2.0**power)
            if total(2.0**power) < total(2.0**best):
                best = power
            elif need.people and need.people * kept * price * 2.0**power > total(2.0**best):
                break  # the pay alone costs more, and only grows from here
        while best > _LEAST and total(2.0 ** (best - 1)) < total(2.0**best):
            best -= 1
        if not (least := total(2.0**best)) < math.inf:
            return 0.0
        found = minimize_scalar(
            lambda power: min(total(2.0**power), 2 * least),
            bounds=(best - 1, best + 1),
            method="bounded",
            options={"xatol": 1e-3},
        )
        pays = 0.0, price * 2.0**best, float(f"{price * 2.0**found.x:.4g}")
        return min(pays, key=lambda pay: total(pay / price))

    @remembered()
    def plan(self, ratio: float) -> tuple[Need, float]:
        """Return the people needed, and the mean share that they keep."""
        curve = strategic_curve(self._recruits.under({PAY: ratio * self._price}))
        need = people_needed_roughly(curve, self._goal)
        return need, curve.at(need.people).mean_kept if need.people else math.nan

    def _at_most(self, ratio: float) -> int | None:
        return people_at_most(self._recruits.under({PAY: ratio * self._price}), self._goal)
