"""docs/scenarios.md and the files for users to copy stay true to the schema."""

import ast
import inspect
import json
import re
from itertools import pairwise
from pathlib import Path

import pytest

import noisegame as ng
from noisegame._scenario.document import parse_document
from noisegame._scenario.validation import SECTIONS, validate

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "scenarios.md").read_text(encoding="utf-8")


def descriptions(model):
    """Return the docstring under each key. Pydantic could, but at a cost to every command."""
    bodies = [
        ast.parse(inspect.getsource(kind)).body[0].body
        for kind in reversed(model.__mro__)
        if kind.__module__.startswith("noisegame.")
    ]
    return {
        key.target.id: under.value.value
        for body in bodies
        for key, under in pairwise(body)
        if isinstance(key, ast.AnnAssign) and isinstance(under, ast.Expr)
    }


def rows_of(section):
    """Return the lines of a section's table, as the manual must have them."""
    rows, described = [], descriptions(SECTIONS[section])
    for key, field in SECTIONS[section].model_fields.items():
        if f"{section}.{key}".lstrip(".") in SECTIONS or key == "sweep":
            continue
        kinds = re.findall(r"Literal\[(.*?)\]", str(field.annotation))
        choices = [f"`{json.dumps(c)}`" for kind in kinds for c in ast.literal_eval(f"[{kind}]")]
        meaning = " ".join(described[key].split())
        if any(choice.strip('`"') not in meaning for choice in choices):
            meaning += f" One of {', '.join(choices)}."
        default = (
            "" if field.default in (None, ()) else f"`{json.dumps(field.default, default=str)}`"
        )
        cells = [f"`{key}`", "required" if field.is_required() else default, meaning]
        rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return rows


@pytest.mark.parametrize("section", [name for name in SECTIONS if rows_of(name)])
def test_every_key_is_in_the_manual_with_its_default_and_meaning(section):
    heading = f"### `[{section}]`" if section else "### Above the first section"
    text = MANUAL.split(f"\n{heading}\n")[1].split("\n#")[0]
    listed = [line for line in text.splitlines() if line.startswith("| `")]
    assert listed == rows_of(section), "The table should read:\n" + "\n".join(rows_of(section))


@pytest.mark.parametrize("text", re.findall("```toml\n(.*?)```", MANUAL, re.DOTALL))
def test_the_manuals_files_are_valid(text):
    assert validate(parse_document(text, "manual"), "manual").model_fields_set


@pytest.mark.parametrize("path", sorted(ROOT.glob("scenarios/*.toml")), ids=lambda path: path.name)
def test_a_file_to_copy_loads(path):
    assert ng.Scenario.load(path).name == path.stem
