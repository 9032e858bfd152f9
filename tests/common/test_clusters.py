"""A Dask cluster whose machines lack this version of noisegame is refused by name."""

from unittest.mock import Mock

import pytest

from noisegame import InputError, __version__
from noisegame._sweep.executors import _check_versions

ABSENT = ModuleNotFoundError("No module named 'noisegame'")


@pytest.mark.parametrize(
    ("scheduler", "worker", "message"),
    [
        (ABSENT, __version__, "scheduler at head has no noisegame"),
        (__version__, ABSENT, "worker at node has no noisegame"),
        (__version__, "0.0.0", "worker at node has noisegame 0.0.0"),
    ],
)
def test_the_machine_is_named(scheduler, worker, message):
    client = Mock(run=Mock(return_value={"node": worker}))
    client.run_on_scheduler.side_effect = [scheduler]
    with pytest.raises(InputError, match=message):
        _check_versions(client, "head")
