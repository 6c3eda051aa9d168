"""Make the manual's pictures from the bundled workflows, in a real Canvas window.

    python doc/screenshots.py [PART-OF-A-WORKFLOW'S-NAME]
    python doc/screenshots.py ptb-xl FOLDER

widgets/images/<widget>.png      each widget, in the first workflow that has it
images/<workflow>.png            Canvas, where a page of the manual shows that picture
images/<workflow>--<node>.png    any node, likewise
images/twelve-lead-report.png    and images/explained-spectrum.png, for the README
images/ptb-xl--*.png             by the second command, from all of PTB-XL

Orange's status bar needs a font with symbols, such as Debian's fonts-symbola.
"""

import os
import re
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

DOC = Path(__file__).parent
WORKFLOWS = DOC.parent / "orangecontrib" / "funcboost" / "tutorials"
HOME = TemporaryDirectory()  # so that the user's own settings neither show nor change
os.environ.update(dict.fromkeys(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], HOME.name))
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["QT_LOGGING_RULES"] = "default.warning=false"
warnings.showwarning = lambda *_: None


def kebab(title):
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def save(picture, target):
    from PIL import Image  # comes with Orange, through Matplotlib

    path = DOC / target
    picture.save(str(path))
    Image.open(path).convert("RGB").quantize(256, kmeans=2).save(path, optimize=True)
    print(target)


def grab(workflow, widget, part=None):
    widget.show()
    widget.resize(widget.sizeHint())
    workflow.wait()
    picture = (part or widget).grab()
    widget.hide()
    return picture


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
    window.resize(1320, 620)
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
    window.current_document().setChannelNamesVisible(False)
    workflow.wait()
    return window, workflow


def give_data(workflow, learner):
    """A learner that is only tested has no model to show."""
    scheme = workflow.scheme
    source, node = scheme.nodes[0], scheme.node_for_widget(learner)
    if not scheme.find_links(sink_node=node, sink_channel=node.input_channel("Data")):
        scheme.new_link(source, source.output_channel("Data"), node, node.input_channel("Data"))


def twelve_lead_report(workflow):
    """The page down to its first strip."""
    from AnyQt.QtCore import QRectF
    from AnyQt.QtGui import QImage, QPainter

    report = workflow.widget("Patient Report")
    scene, image = report.shown_scene, QImage(1200, 600, QImage.Format_RGB32)
    page = scene.sceneRect().width()
    painter = QPainter(image)
    scene.render(painter, source=QRectF(0.05 * page, 0.012 * page, 0.9 * page, 0.45 * page))
    painter.end()
    save(image, "images/twelve-lead-report.png")


def explained_spectrum(workflow):
    explain = workflow.widget("Explain Curves")
    explain.show()
    explain.plot.setFixedSize(840, 420)
    save(grab(workflow, explain, explain.plot), "images/explained-spectrum.png")


def ptb_xl(canvas, folder):
    """Counts, scores and mean beats, never one patient's ECG. The tenth fold is not scored."""
    _, workflow = open_in_canvas(canvas, WORKFLOWS / "05-twelve-leads.ows")
    test = workflow.widget("Diagnostic Test")
    test.fold_column, test.test_fold = "strat_fold", "9"
    workflow.widget("Import ECG").open_paths([Path(folder)])
    workflow.wait()
    photograph_ptb_xl(workflow)
    workflow.close()


def photograph_ptb_xl(workflow):
    assert not workflow.errors(), workflow.errors()
    for title in "Import ECG", "Diagnostic Test":
        save(grab(workflow, workflow.widget(title)), f"images/ptb-xl--{kebab(title)}.png")
    explain = workflow.widget("Explain Curves")
    explain.target_choice.choose("MI")
    save(grab(workflow, explain, explain.mainArea), "images/ptb-xl--explain-curves.png")


FOR_README = {"twelve-leads": twelve_lead_report, "explain-spectra": explained_spectrum}


def bundled(canvas, part):
    seen = set()
    pages = [DOC.parent / "README.md", *DOC.rglob("*.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    for path in sorted(WORKFLOWS.glob("*.ows")):
        name, text = path.stem.partition("-")[2], path.read_text(encoding="utf-8")
        first_here = set(re.findall(r"orangecontrib\.funcboost\.widgets\.\w+", text)) - seen
        seen |= first_here
        if part not in name:
            continue
        window, workflow = open_in_canvas(canvas, path)
        assert not workflow.errors(), workflow.errors()
        if (target := f"images/{name}.png") in manual:
            save(window.grab(), target)
        if name == "predict-a-number":
            workflow.widget("Diagnostic Test").tabs.setCurrentIndex(1)  # the plots
        for widget in workflow.widgets:
            if type(widget).__module__ in first_here:
                first_here.remove(type(widget).__module__)
                if hasattr(widget, "LEARNER"):
                    give_data(workflow, widget)
                save(grab(workflow, widget), f"widgets/images/{kebab(widget.name)}.png")
            if (target := f"images/{name}--{kebab(widget.captionTitle)}.png") in manual:
                save(grab(workflow, widget), target)
        if name in FOR_README:
            FOR_README[name](workflow)
        workflow.close()
        window.hide()


def main(part="", folder=None):
    if part == "ptb-xl":
        ptb_xl(start_canvas(), folder)
    else:
        bundled(start_canvas(), part)


if __name__ == "__main__":
    main(*sys.argv[1:])
