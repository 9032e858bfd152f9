"""Caveats are asserted by their codes, so that their wording can change."""

from warnings import WarningMessage


def caveats_in(source):
    """Return the caveats of a result, of a list, or of what `pytest.warns` caught."""
    found = getattr(source, "caveats", source)
    return [item.message.args[0] if isinstance(item, WarningMessage) else item for item in found]


def codes(source):
    return [caveat.code for caveat in caveats_in(source)]


def caveat(source, code):
    """Return the one caveat with this code, to check a figure or a name in it."""
    (found,) = (caveat for caveat in caveats_in(source) if caveat.code == code)
    return found
