"""Make the manual's pictures from the bundled workflows, in a real Canvas window.

    python doc/screenshots.py [PART-OF-A-WORKFLOW'S-NAME]

widgets/images/<widget>.png      each widget, in the first workflow that has it
images/<workflow>.png            Canvas
images/<workflow>--<node>.png    any node, where a page of the manual shows that picture

Orange's status bar needs a font with symbols, such as Debian's fonts-symbola.
"""

import os
import re
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

DOC = Path(__file__).parent
HOME = TemporaryDirectory()  # so that the user's own settings neither show nor change
os.environ.update(dict.fromkeys(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], HOME.name))
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["QT_LOGGING_RULES"] = "default.warning=false"
warnings.showwarning = lambda *_: None


def kebab(title):
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def photograph(window, path):
    from PIL import Image  # comes with Orange, through Matplotlib

    path.parent.mkdir(exist_ok=True)
    window.grab().save(str(path))
    Image.open(path).convert("RGB").quantize(256, kmeans=2).save(path, optimize=True)
    print(path.relative_to(DOC))


def start_canvas():
    """Canvas without Orange's own start-up, which checks for updates and sends statistics."""
    import pyqtgraph
    from orangecanvas.application.outputview import TerminalTextDocument
    from orangecanvas.main import Main
    from orangecanvas.registry import set_global_registry

    pyqtgraph.setConfigOptions(background="w", foreground="k")
    canvas = Main()
    canvas.parse_arguments(["", "--no-splash", "--config", "Orange.canvas.config.Config"])
    canvas.activate_default_config()
    canvas.setup_application()
    canvas.output = TerminalTextDocument()
    set_global_registry(canvas.run_discovery())
    return canvas


def open_in_canvas(canvas, path):
    from orangecontrib.funcboost.workflows import Workflow

    window = canvas.setup_main_window()
    window.resize(1240, 660)
    window.show()
    window.open_scheme_file(str(path))
    toolbox = window.widgets_tool_box
    for index in range(toolbox.count()):
        toolbox.tabAction(index).setChecked(toolbox.tabAction(index).text() == "FuncBoost")
    workflow = Workflow(window.current_document().scheme())
    assert workflow.widgets  # Canvas creates them only when asked
    workflow.wait()
    window.dock_help_action.setChecked(False)
    window.current_document().scene().clearSelection()
    window.current_document().setChannelNamesVisible(len(workflow.scheme.links) < 16)
    workflow.wait()
    return window, workflow


def main(part=""):
    from orangecontrib.funcboost import tutorials

    canvas, seen = start_canvas(), set()
    pages = [DOC.parent / "README.md", *DOC.rglob("*.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    for path in sorted(Path(tutorials.__file__).parent.glob("*.ows")):
        name, text = path.stem.partition("-")[2], path.read_text(encoding="utf-8")
        first_here = set(re.findall(r"orangecontrib\.funcboost\.widgets\.\w+", text)) - seen
        seen |= first_here
        if part not in name:
            continue
        window, workflow = open_in_canvas(canvas, path)
        assert not workflow.errors(), workflow.errors()
        if f"images/{name}.png" in manual:
            photograph(window, DOC / "images" / f"{name}.png")
        for widget in workflow.widgets:
            targets = []
            if type(widget).__module__ in first_here:
                first_here.remove(type(widget).__module__)
                targets.append(f"widgets/images/{kebab(widget.name)}.png")
            if (target := f"images/{name}--{kebab(widget.captionTitle)}.png") in manual:
                targets.append(target)
            for target in targets:
                widget.show()
                widget.resize(widget.sizeHint())
                workflow.wait()
                photograph(widget, DOC / target)
                widget.hide()
        workflow.close()
        window.hide()


if __name__ == "__main__":
    main(*sys.argv[1:])
