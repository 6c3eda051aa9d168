"""The add-on as Canvas sees it."""

import pkgutil
from importlib.metadata import distribution
from pathlib import Path

import pytest
from AnyQt.QtSvg import QSvgRenderer
from Orange.canvas.config import Config
from orangecanvas.application.examples import workflows
from orangecanvas.help.manager import get_help_provider_for_distribution

from orangecontrib.funcboost import tutorials, widgets
from orangecontrib.funcboost.workflows import widget_registry


@pytest.fixture(scope="module")
def listed():
    return widget_registry().widgets("FuncBoost")


def test_every_widget_module_is_listed(listed):
    modules = {m.name for m in pkgutil.iter_modules(widgets.__path__) if m.name.startswith("ow")}
    assert {widget.qualified_name.split(".")[-2] for widget in listed} == modules


def test_every_widget_has_its_own_icon(listed):
    icons = [Path(widgets.__file__).parent / widget.icon for widget in listed]
    assert all(QSvgRenderer(str(icon)).isValid() for icon in icons)
    assert len({icon.read_bytes() for icon in icons}) == len(listed)


def test_f1_opens_a_local_page_for_every_widget(listed):
    """The pages are made at install; `python doc/build_help.py` renews them in a checkout."""
    provider = get_help_provider_for_distribution(distribution("Orange3-FuncBoost"))
    for widget in listed:
        page = Path(provider.search(widget).toLocalFile())
        assert f">{widget.name}</h1>" in page.read_text(encoding="utf-8")
        assert (page.parent / "images" / f"{page.stem}.png").exists()


def test_the_examples_are_listed_and_show_every_widget(listed):
    ours = {path.name: path for path in Path(tutorials.__file__).parent.glob("*.ows")}
    assert len(ours) >= 3
    assert set(ours) <= {Path(example.abspath()).name for example in workflows(Config())}
    text = "".join(path.read_text(encoding="utf-8") for path in ours.values())
    assert not [widget.name for widget in listed if widget.qualified_name not in text]
    assert 'format="pickle"' not in text
