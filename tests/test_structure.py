"""No files import each other in a circle, and no two classes share a name."""

import ast
from collections import defaultdict
from pathlib import Path

import networkx as nx

import noisegame

PACKAGE = Path(noisegame.__file__).parent


def modules_in(package):
    """Return each module's syntax tree. A package's stub says where its lazy names come from."""
    trees = {}
    for path in [*package.rglob("*.py"), *package.rglob("__init__.pyi")]:
        parts = path.relative_to(package.parent).with_suffix("").parts
        trees[".".join(parts)] = ast.parse(path.read_text("utf-8"))
    return trees


def imported_by(module, trees):
    """Yield each name and its file, wherever the import stands: in a function, or for types."""
    for node in ast.walk(trees[module]):
        if isinstance(node, ast.Import):
            yield from ((each.name, each.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = module.split(".")[: -node.level] if node.level else []
            source = ".".join(filter(None, [*parent, node.module]))
            for each in node.names:
                inner = f"{source}.{each.name}"
                yield each.asname or each.name, inner if inner in trees else source


def circles(trees):
    imports = {module: list(imported_by(module, trees)) for module in trees}
    graph = nx.DiGraph()
    for module, names in imports.items():
        for name, source in names:
            exported = dict(imports.get(f"{source}.__init__", ()))
            graph.add_edge(module, exported.get(name, source))
    return [sorted(each) for each in nx.strongly_connected_components(graph) if len(each) > 1]


def twins(trees):
    homes = defaultdict(list)
    for module, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    return {name: modules for name, modules in homes.items() if len(modules) > 1}


TREES = modules_in(PACKAGE)


def test_no_files_import_each_other_in_a_circle():
    assert circles(TREES) == []


def test_no_two_classes_share_a_name():
    assert twins(TREES) == {}


def test_a_hidden_circle_and_a_twin_are_found(tmp_path):
    files = {
        "__init__.pyi": "from .a import A as A",
        "a.py": "if TYPE_CHECKING:\n    from . import b\nclass A: ...",
        "b.py": "def late():\n    import toy.c",
        "c.py": "from toy import A",
        "d.py": "from toy import A\nclass A: ...",
    }
    (tmp_path / "toy").mkdir()
    for name, text in files.items():
        (tmp_path / "toy" / name).write_text(text)
    trees = modules_in(tmp_path / "toy")
    assert circles(trees) == [["toy.a", "toy.b", "toy.c"]]
    assert list(twins(trees)) == ["A"]
