"""Short ways from a file's text to a model, or to its refusal."""

import pandas as pd
import pytest

from noisegame import InputError
from noisegame._tables.keys import TableKeys
from noisegame._tables.reader import read_table
from noisegame._tables.regression_data import model_data
from noisegame._tables.table import Table


def _load(source, formula="y ~ x", extra=(), **keys):
    asked = {name: keys.pop(name) for name in list(keys) if name not in TableKeys.model_fields}
    keys = TableKeys(**keys)
    if isinstance(source, pd.DataFrame):
        table = Table.from_frame(source)
    elif isinstance(source, str | bytes):
        content = source.encode() if isinstance(source, str) else source
        table = read_table(content, keys, name="pilot.csv")
    else:
        table = read_table(source, keys, name=source.name)
    return model_data(table, formula, keys, extra_columns=extra, **asked)


def _refusal(*arguments, **keys):
    with pytest.raises(InputError) as caught:
        _load(*arguments, **keys)
    return str(caught.value)


@pytest.fixture(scope="session")
def load():
    return _load


@pytest.fixture(scope="session")
def refusal():
    return _refusal
