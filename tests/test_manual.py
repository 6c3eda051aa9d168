import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]
}
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if EXAMPLE.search(text)])
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's examples share their names, and run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in EXAMPLE.findall(PAGES[page]):
        exec(compile(example, page, "exec"), names)


def test_pictures_and_linked_pages_exist():
    missing = [
        (page, target)
        for page, text in PAGES.items()
        for target in re.findall(r"\]\(([^):#]+\.(?:md|png))[#)]", text)
        if not ((ROOT / page).parent / target).exists()
    ]
    assert not missing
