"""A behaviour's one number, checked whenever it is assigned."""

from typing import TYPE_CHECKING, Any

from noisegame._common import real_number


class Parameter:
    """A descriptor with the bounds of `real_number`. With no `__get__`, reading costs nothing."""

    def __init__(self, **bounds: Any) -> None:
        self._bounds = bounds

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        owner._PARAMETER = name  # type: ignore[attr-defined]  # noqa: SLF001

    def __set__(self, agent: object, value: float) -> None:
        vars(agent)[self._name] = real_number(value, self._name, **self._bounds)

    if TYPE_CHECKING:

        def __get__(self, agent: object, owner: type) -> float: ...
