"""Private pricing, as visitors use it."""

import numpy as np
import pandas as pd
import pytest

PRICES, VALUATIONS = np.array([0.5, 1, 1.5, 2, 2.01, 2.5, 3, 3.5, 4]), np.array([1, 1, 2.01, 4])


def revenues(reports):
    return PRICES * (reports >= PRICES[:, None]).sum(axis=1)


def chances(reports, epsilon):
    weights = np.exp(epsilon * revenues(reports) / 4)
    return weights / weights.sum()


def utilities(reports, epsilon):
    surplus = (VALUATIONS[:, None] - PRICES) * (reports[:, None] >= PRICES)
    return surplus @ chances(reports, epsilon)


def heights(dots):
    return 100 - np.array(dots.evaluate_all("d => d.map(c => parseFloat(c.getAttribute('cy')))"))


def test_the_market_follows_epsilon_and_is_rerun(visit, server, rerun, tmp_path):
    visitor = visit(server, "/market")
    assert visitor.page.title() == "Private pricing · noisegame"
    for epsilon in (0, 10):
        visitor.slide("market.epsilon", epsilon)
        exact, shown = chances(VALUATIONS, epsilon), heights(visitor.dots("prices", "Exact"))
        assert visitor.figure("revenue").inner_text() == f"{exact @ revenues(VALUATIONS):.2f}"
        assert shown / shown.sum() == pytest.approx(exact, abs=1e-3)
    assert visitor.dots("gains", "Alone, ε = 10").count() == 4
    assert "more than with no privacy" in visitor.text(".remark")
    visitor.press("Step")
    history = pd.read_csv(visitor.download("History", tmp_path))
    pd.testing.assert_frame_equal(history, rerun(visitor.download("Scenario", tmp_path))[1])

    visitor.slide("market.epsilon", 1)
    visitor.choose("market.behaviour", "best_response")
    assert "Revenue if truthful" in visitor.text(".figures")
    assert visitor.page.locator(".remark").count() == 0

    # What the coalition's lies gain is worked out again from the reports that are drawn.
    visitor.choose("market.behaviour", "coalition")
    visitor.press("Step")
    reports = (heights(visitor.dots("valuations", "Report"))[::-1] * 4.4 / 100).round(2)
    gain = (utilities(reports, 1) - utilities(VALUATIONS, 1))[reports != VALUATIONS].sum()
    assert visitor.figure("gain").inner_text() == f"{gain:.3f}"
    assert "Revenue with lies" in visitor.text(".figures")
    assert gain < float(visitor.note("gain").rpartition(" ")[2])

    visitor.choose("market.behaviour", "truthful")
    visitor.slide("market.prices", 100)
    for mechanism in ("continuous", "exponential"):
        visitor.choose("market.mechanism", mechanism)
        for _ in range(10):
            visitor.key("s")
        assert visitor.dots("prices", "Share of the draws").count() == 20

    visitor.press("Pricing an app")
    visitor.choose("market.mechanism", "best_price")
    assert visitor.figures()[2:] == ["4.02", "1.01"]
    visitor.turn_to("Regression game")
    visitor.expect(visitor.page).to_have_url(f"{server.address}/regression")
    visitor.turn_to("Private pricing")
    assert visitor.figures()[2:] == ["4.02", "1.01"]
