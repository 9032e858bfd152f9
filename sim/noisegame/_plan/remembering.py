"""A cache for a method, which goes with its object."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[[Any, Any], Any])


def remembered(last: int | None = None) -> Callable[[Method], Method]:
    """Keep what a method of one argument returns, or only its `last` few results.

    `functools.cache` on a bound method makes a cycle, and a plan's hundred copies of its table
    would then stay in memory until the next collection.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def recall(self: object, argument: object) -> object:
            known = vars(self).setdefault(method.__qualname__, {})
            if argument not in known:
                known[argument] = method(self, argument)
                if last and len(known) > last:
                    del known[next(iter(known))]
            return known[argument]

        return cast(Method, recall)

    return decorate
