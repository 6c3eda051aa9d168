"""The manual's examples run, its links lead somewhere, and the public names are documented."""

import re
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

from orangecontrib.funcboost import adapters, core

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]
}
# A page's examples share their names, so they make one script.
SCRIPTS = {
    page: "\n".join(examples)
    for page, text in PAGES.items()
    if (examples := re.findall(r"(?ms)^```python\n(.*?)^```", text))
}
RELEASED = (ROOT / "tests" / "saved_work" / "examples-of-0.1.0.txt").read_text(encoding="utf-8")
RELEASED_SCRIPTS = dict(re.findall(r"(?ms)^# ==== (\S+)\n(.*?)(?=^# ==== |\Z)", RELEASED))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda script, page: exec(compile(script, page, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", SCRIPTS)
def test_examples_run(page, run):
    run(SCRIPTS[page], page)


@pytest.mark.parametrize("page", RELEASED_SCRIPTS)
def test_examples_of_the_released_manual_run_unchanged(page, run):
    run(RELEASED_SCRIPTS[page], page)


def test_examples_import_only_the_public_api():
    assert not [
        (page, module)
        for page, script in SCRIPTS.items()
        for module in re.findall(r"(?:from|import) (orangecontrib\S*)", script)
        if module not in (core.__name__, adapters.__name__)
    ]


def links():
    """Each link within the project, as (page, the path that it leads to, its anchor)."""
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text):
            yield page, (ROOT / page).parent / target if target else ROOT / page, anchor


def anchors(path):
    """Those of a page's headings, as GitHub spells them."""
    headings = re.findall(r"(?m)^#+ (.+)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_pictures_and_linked_pages_exist():
    # Other files are not there when the tests run on an installed copy.
    checked = [(page, path) for page, path, _ in links() if path.suffix in (".md", ".png")]
    assert not [(page, path.name) for page, path in checked if not path.exists()]


def test_linked_headings_exist():
    checked = [(page, path, anchor) for page, path, anchor in links() if anchor and path.exists()]
    assert not [(page, anchor) for page, path, anchor in checked if anchor not in anchors(path)]


def sections(documented):
    """The numpydoc sections of its own docstring."""
    return set(re.findall(r"(?m)^\s*(\w+)\n\s*-{3,}$", documented.__doc__ or ""))


@pytest.mark.parametrize("package", [core, adapters], ids=["core", "adapters"])
def test_public_names_describe_their_parameters(package):
    public = {name: getattr(package, name) for name in package.__all__}
    needed = {"Parameters", "Attributes"}
    # A constant, such as SIMULATED, has no docstring of its own.
    assert not [
        name for name, each in public.items() if callable(each) and not sections(each) & needed
    ]


def test_estimators_have_examples():
    classes = [each for name in core.__all__ if isinstance(each := getattr(core, name), type)]
    estimators = [each for each in classes if issubclass(each, BaseEstimator)]
    assert core.LogitBoost in estimators
    assert not [each.__name__ for each in estimators if "Examples" not in sections(each)]
