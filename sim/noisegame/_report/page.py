"""Reports: each one HTML file that needs no network."""

import base64
import platform
from collections.abc import Iterable
from importlib.metadata import version
from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from noisegame import __version__
from noisegame._common import (
    Caveat,
    InputError,
    by_rank,
    counted,
    holds_figures,
    number,
    percent,
    printable,
)
from noisegame._figures import image_bytes
from noisegame._report.sharing import columns_shown, unquoted

if TYPE_CHECKING:
    from noisegame._scenario import ResolvedScenario

_LIBRARIES = ("mesa", "numpy", "scipy", "numba", "pandas", "matplotlib")


def _image_address(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(image_bytes(figure, "svg")).decode()


_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("noisegame._report"), PackageLoader("noisegame", "")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "by_rank": by_rank,
    "counted": counted,
    "holds_figures": holds_figures,
    "image_address": _image_address,
    "number": number,
    "percent": percent,
    "printable": printable,
}


def render(template: str, **context: object) -> str:
    """Fill in a template, escaping every value."""
    return _TEMPLATES.get_template(template).render(**context)


def render_page(
    template: str,
    *,
    scenario: "ResolvedScenario",
    finding: str,
    caveats: Iterable[Caveat] = (),
    **context: object,
) -> str:
    """Return a report. The template extends base.html, which starts with the `finding` and any
    `caveats`, and ends with the columns as they were read, the scenario, its seed and the
    versions."""
    try:
        digest, columns = scenario.data_digest, columns_shown(scenario)
    except InputError:  # A finished study opens even if its table is refused today.
        digest, columns = None, []
    return render_report(
        template,
        name=scenario.name,
        scenario_text=scenario.to_toml(),
        seed=scenario.settings.seed,
        table_file=(scenario.settings.market or scenario.settings.data).file,
        from_frame=None in scenario.cache.given_tables,
        data_digest=digest,
        columns_read=pd.DataFrame(
            [(column.name, column.count, column.text) for column in columns],
            columns=["Column", "Values used", "Read as"],
        ),
        finding=finding,
        caveats=unquoted(caveats),
        **context,
    )


def render_report(template: str, *, name: str, finding: str, **context: object) -> str:
    """Return a report that needs no scenario, if its template fills the block `repeating`."""
    versions = {"noisegame": __version__, "Python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    context = {"caveats": (), "columns_read": pd.DataFrame()} | context
    return render(template, name=name, finding=finding, versions=versions, **context)
