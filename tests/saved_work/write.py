"""Save a workflow for every widget and a model for every learner, as this version stores them.

They stand for users' saved work, in a folder for each release; those of 0.1.0 are beside this file.
After a release, leave its files alone.
"""

import json
import pickle
from importlib.metadata import version
from pathlib import Path

import numpy as np

from orangecontrib.funcboost import tutorials
from orangecontrib.funcboost.widgets.shared.additive import AdditiveWidget
from orangecontrib.funcboost.widgets.shared.curve_learner import BaseBoosterWidget
from orangecontrib.funcboost.workflows import open_workflow

HERE = Path(__file__).parent / version("Orange3-FuncBoost")
ROWS = 12  # the least certain, whose probabilities show a change best
ROUNDS, VIEWS = 10, 2  # keep the boosters' files small


def is_ours(node):
    return node.description.qualified_name.startswith("orangecontrib.funcboost.")


def keep_new_widgets(scheme, seen):
    """Remove all but the widgets that no earlier workflow had, and what feeds them."""
    kept = set()
    for node in scheme.nodes:
        if is_ours(node) and node.description.name not in seen:
            seen.add(node.description.name)
            kept |= {node, *scheme.upstream_nodes(node)}
    for node in set(scheme.nodes) - kept:
        scheme.remove_node(node)
    for annotation in scheme.annotations:
        scheme.remove_annotation(annotation)


def write_model(workflow, node, stem):
    """The model, and its predictions for the data as it leaves the file's widget."""
    scheme = workflow.scheme
    model = workflow.outputs[scheme.widget_for_node(node)]["Model"]
    source = next(n for n in scheme.nodes if n in scheme.upstream_nodes(node))
    data = next(iter(workflow.outputs[scheme.widget_for_node(source)].values()))
    name = node.description.name.lower().replace(" ", "-")
    (HERE / f"{name}.pkcls").write_bytes(pickle.dumps(model))
    estimates = (model.probabilities(data) if model.diagnoses else model(data)[:, None]).round(6)
    rows = np.abs(estimates - 0.5).min(axis=1).argsort(kind="stable")[:ROWS]
    expected = {
        "workflow": f"{stem}.ows",
        "source": source.title,
        "rows": rows.tolist(),
        "probabilities": estimates[rows].tolist(),
    }
    (HERE / f"{name}.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


def main():
    HERE.mkdir(exist_ok=True)
    seen = set()
    for path in sorted(Path(tutorials.__file__).parent.glob("*.ows")):
        with open_workflow(path) as workflow:
            scheme, earlier = workflow.scheme, set(seen)
            keep_new_widgets(scheme, seen)
            for widget in workflow.widgets:
                if isinstance(widget, BaseBoosterWidget):
                    widget.form.set_value("n_rounds", ROUNDS)
                if isinstance(widget, AdditiveWidget):
                    widget.form.set_value("n_views", VIEWS)
            workflow.wait()
            assert not workflow.errors(), workflow.errors()
            if not scheme.nodes:
                continue
            scheme.sync_node_properties()
            with (HERE / path.name).open("wb") as file:
                scheme.save_to(file, pretty=True)
            for node, widget in zip(scheme.nodes, workflow.widgets, strict=True):
                if (
                    is_ours(node)
                    and "Model" in workflow.outputs.get(widget, {})
                    and widget.name not in earlier
                ):
                    write_model(workflow, node, path.stem)


if __name__ == "__main__":
    main()
