"""From the keys of [market] to a market, and to the model that plays it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from noisegame._common import InputError, stream
from noisegame._scenario.keys.market import MarketKeys
from noisegame._tables import Table, numeric_column
from noisegame.market import Market, MarketSimulation, member_list

MOST_AGENTS = 10_000  # more buyers than this are played as arrays, with the same results


@dataclass(frozen=True, eq=False)
class MarketSetup:
    """A scenario's market, and where in the table its buyers came from."""

    keys: MarketKeys
    seed: int
    market: Market
    source_rows: NDArray | None
    rows_dropped: int

    @classmethod
    def of(cls, name: str, keys: MarketKeys, seed: int, table: Table | None) -> "MarketSetup":
        rows, dropped = None, 0
        if table is not None:
            valuations, rows, dropped = _from_table(table, keys)
        elif keys.valuations is not None:
            valuations = np.array(keys.valuations)
        else:
            valuations = _drawn(keys, seed)
        try:
            market = Market(
                valuations,
                max_valuation=keys.max_valuation,
                epsilon=keys.epsilon,
                prices=keys.prices,
                mechanism=keys.mechanism,
            )
            if keys.coalition is not None:
                member_list(keys.coalition, len(valuations))
        except InputError as error:
            raise InputError(f"{name}, [market]: {error}") from None
        return cls(keys, seed, market, rows, dropped)

    def simulation(self) -> MarketSimulation:
        """Return a fresh model of the buyers' behaviour."""
        return MarketSimulation(
            self.market,
            behaviour=self.keys.behaviour,
            coalition=self.keys.coalition if self.keys.behaviour == "coalition" else None,
            rng=self.seed,
            engine="agents" if len(self.market.valuations) <= MOST_AGENTS else "arrays",
        )


def _from_table(table: Table, keys: MarketKeys) -> tuple[NDArray, NDArray, int]:
    column = str(keys.column)
    values, rows, dropped = numeric_column(table, column, keys)
    outside = (values < 0) | (values > keys.max_valuation)
    if outside.any():
        raise InputError(
            f"{table.place(column, rows[outside])}: the valuation {values[outside][0]} is outside "
            f"the range from 0 to max_valuation = {keys.max_valuation}. Correct the table, or "
            "raise max_valuation if valuations can be that high."
        )
    return values, rows, dropped


def _drawn(keys: MarketKeys, seed: int) -> NDArray:
    """Invert the distribution within the range, so that every setting shares its quantiles."""
    quantiles, top = stream(seed, "valuations").random(keys.buyers), keys.max_valuation
    if keys.mean is None or keys.sd is None:
        return top * np.asarray(quantiles)
    if keys.distribution == "normal":
        ends = (-keys.mean / keys.sd, (top - keys.mean) / keys.sd)
        values = stats.truncnorm.ppf(quantiles, *ends, keys.mean, keys.sd)
    else:
        spread = math.sqrt(np.logaddexp(0, 2 * (math.log(keys.sd) - math.log(keys.mean))))
        centre = math.log(keys.mean) - spread**2 / 2
        highest = (math.log(top) - centre) / spread
        values = np.exp(stats.truncnorm.ppf(quantiles, -np.inf, highest, centre, spread))
    return values.clip(0, top)
