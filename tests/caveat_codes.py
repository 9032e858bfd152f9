"""Caveats are asserted by their codes, so that their wording can change."""

from contextlib import contextmanager
from warnings import WarningMessage

import pytest

from noisegame import NoisegameWarning


def caveats_in(source):
    """Return the caveats of a result, of a list, or of what `pytest.warns` caught."""
    found = getattr(source, "caveats", source)
    return [item.message.args[0] if isinstance(item, WarningMessage) else item for item in found]


def codes(source):
    return [getattr(caveat, "code", None) for caveat in caveats_in(source)]


def caveat(source, code):
    """Return the one caveat with this code, to check a figure or a name in it."""
    (found,) = (caveat for caveat in caveats_in(source) if codes([caveat]) == [code])
    return found


@contextmanager
def warns(code, *facts):
    """Expect a warning with this code, which names these facts: a line, say, or a value."""
    with pytest.warns(NoisegameWarning) as caught:
        yield
    found = [caveat for caveat in caveats_in(caught) if codes([caveat]) == [code]]
    assert any(all(fact in caveat for fact in facts) for caveat in found), caveats_in(caught)
