"""A behaviour's one number, checked whenever it is assigned."""

from typing import TYPE_CHECKING, Any

from noisegame._common import real_number


class Parameter:
    """A descriptor with the bounds of `real_number`. With no `__get__`, reading costs nothing."""

    def __init__(self, default: float, **bounds: Any) -> None:
        self._default, self._bounds = default, bounds

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        owner._PARAMETER = name  # type: ignore[attr-defined]  # noqa: SLF001

    def __set__(self, agent: object, value: float) -> None:
        vars(agent)[self._name] = real_number(value, self._name, **self._bounds)

    def set_up(self, agent: object, given: float | None) -> None:
        """Take the number given to `__init__`, or else a subclass's own, or else the default."""
        if given is None:
            own = getattr(type(agent), self._name)
            awaits_one = own is self or getattr(own, "fset", None) is not None
            if hasattr(own, "__get__") and not awaits_one:
                return  # a property, which may change as play goes on
            given = vars(agent).get(self._name, self._default if awaits_one else own)
            if given is own:  # it stays the class's, so that to change it there changes everyone
                real_number(own, self._name, **self._bounds)
                return
        setattr(agent, self._name, real_number(given, self._name, **self._bounds))

    if TYPE_CHECKING:

        def __get__(self, agent: object, owner: type) -> float: ...
