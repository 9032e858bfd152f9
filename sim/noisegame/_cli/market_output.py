"""What `noisegame run` prints for a market."""

from typing import TYPE_CHECKING

from noisegame._cli.terminal import print_table, say

if TYPE_CHECKING:
    from noisegame._jobs.market import MarketResult


def print_market(result: "MarketResult") -> None:
    words = result._words()
    say(words["finding"], style="bold")
    for paragraph in words["explanations"].values():
        say(f"\n{paragraph}")
    say("\nAs ε moves:" if words["private"] else "\nWith the exponential mechanism instead:")
    print_table(words["tradeoff"])
