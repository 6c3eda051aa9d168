"""Turn the manual into the HTML pages that F1 opens. setup.py runs this at every install."""

import re
import shutil
from html import escape
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

DOC = Path(__file__).parent
PAGE = """<!DOCTYPE html>
<html><head><meta charset="utf-8" /><title>{title}</title><style>
body {{ font: 16px/1.5 sans-serif; max-width: 52em; margin: 2em auto; padding: 0 1em }}
img {{ max-width: 100% }} pre {{ overflow-x: auto }} table {{ border-collapse: collapse }}
td, th {{ border: 1px solid #ccc; padding: .3em .6em; text-align: left }}
</style></head><body>{body}</body></html>
"""
MARKDOWN = MarkdownIt().enable("table")


def anchor(heading):
    """The name by which links point to a heading, as GitHub spells it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def to_html(text):
    tokens = MARKDOWN.parse(text)
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", anchor(following.content))
    body = MARKDOWN.renderer.render(tokens, MARKDOWN.options, {})
    return re.sub(r'(href="[^":]*)\.md\b', r"\1.html", body)


def build_help(target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(DOC, target, ignore=shutil.ignore_patterns("*.md", "*.py", "__pycache__"))
    links = []
    for source in sorted(DOC.rglob("*.md")):
        text = source.read_text(encoding="utf-8")
        title = escape(text.partition("\n")[0].lstrip("# "))
        page = source.relative_to(DOC).with_suffix(".html")
        (target / page).write_text(PAGE.format(title=title, body=to_html(text)), encoding="utf-8")
        if source.parent.name == "widgets":
            links.append(f'<li><a href="{page.as_posix()}">{title}</a></li>')
    # Canvas finds a widget's page by the text of its link in this list.
    index = f'<div id="widgets"><h1>Widgets</h1><ul>{"".join(links)}</ul></div>'
    (target / "index.html").write_text(PAGE.format(title="FuncBoost", body=index), encoding="utf-8")


if __name__ == "__main__":
    build_help(DOC.parent / "orangecontrib" / "funcboost" / "help")
