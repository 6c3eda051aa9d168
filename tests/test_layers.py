"""Imports run one way: widgets, then adapters, then the core."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from orangecontrib import funcboost

ROOT = Path(funcboost.__file__).parent
QT = ("AnyQt", "PyQt", "pyqtgraph", "orangewidget", "orangecanvas")
OURS = funcboost.__name__


def imports(path):
    package = ".".join([OURS, *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "layer, forbidden",
    [
        ("core", ("Orange", *QT, f"{OURS}.adapters", f"{OURS}.widgets")),
        ("adapters", ("Orange.widgets", *QT, f"{OURS}.widgets")),
        ("widgets", ("PyQt", f"{OURS}.widgets.ow")),  # Canvas finds one widget in a module
    ],
)
def test_layers_import_only_downwards(layer, forbidden):
    paths = list((ROOT / layer).rglob("*.py"))
    assert paths
    assert not [(p.name, name) for p in paths for name in imports(p) if name.startswith(forbidden)]


def test_no_cycle_runs_between_packages():
    """A layer's subpackages and its top-level modules each count as a package."""
    needs = defaultdict(set)
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).with_suffix("").parts[:2]
        ours = (name for name in imports(path) if name.startswith(f"{OURS}."))
        needs[package] |= {tuple(name.split(".")[2:4]) for name in ours} - {package}
    order = list(TopologicalSorter(needs).static_order())  # raises an error that names a cycle
    signals, files, ecg = (order.index(("core", name)) for name in ("signals", "files", "ecg"))
    assert signals < files < ecg


def test_no_two_classes_share_a_name():
    modules = (ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.rglob("*.py"))
    names = Counter(n.name for m in modules for n in m.body if isinstance(n, ast.ClassDef))
    assert names and not [name for name, count in names.items() if count > 1]


def modules_loaded_by(layer):
    script = f"""
import importlib, pkgutil, sys
layer = importlib.import_module("{OURS}.{layer}")
for module in pkgutil.walk_packages(layer.__path__, layer.__name__ + "."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_the_core_loads_neither_orange_nor_qt():
    assert not [name for name in modules_loaded_by("core") if name.startswith(("Orange", *QT))]


def test_canvas_starts_without_the_slow_libraries():
    assert not {"wfdb", "edfio", "ecgdatakit", "distributed"} & set(modules_loaded_by("widgets"))
