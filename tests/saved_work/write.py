"""Save a workflow for every widget and a model for every learner, as this version stores them.

They stand for users' saved work: after a release, add new files and leave the old ones alone.
"""

import json
import pickle
from pathlib import Path

from orangecontrib.funcboost import tutorials
from orangecontrib.funcboost.widgets.shared.curve_learner import BaseBoosterWidget
from orangecontrib.funcboost.widgets.shared.learner import LearnerWidget
from orangecontrib.funcboost.workflows import open_workflow

HERE = Path(__file__).parent
ROWS = 12  # the least certain, whose probabilities show a change best
ROUNDS = 10  # keeps the boosters' files small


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
    scheme, model = workflow.scheme, workflow.scheme.widget_for_node(node).model
    source = next(n for n in scheme.nodes if n in scheme.upstream_nodes(node))
    data = next(iter(workflow.outputs[scheme.widget_for_node(source)].values()))
    name = node.description.name.lower().replace(" ", "-")
    (HERE / f"{name}.pkcls").write_bytes(pickle.dumps(model))
    chances = model(data, model.Probs).round(6)
    rows = chances.max(axis=1).argsort(kind="stable")[:ROWS]
    expected = {
        "workflow": f"{stem}.ows",
        "source": source.title,
        "rows": rows.tolist(),
        "probabilities": chances[rows].tolist(),
    }
    (HERE / f"{name}.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


def main():
    seen = set()
    for path in sorted(Path(tutorials.__file__).parent.glob("*.ows")):
        with open_workflow(path) as workflow:
            scheme, earlier = workflow.scheme, set(seen)
            keep_new_widgets(scheme, seen)
            for widget in workflow.widgets:
                if isinstance(widget, BaseBoosterWidget):
                    widget.form.set_value("n_rounds", ROUNDS)
            workflow.wait()
            assert not workflow.errors(), workflow.errors()
            if not scheme.nodes:
                continue
            scheme.sync_node_properties()
            with (HERE / path.name).open("wb") as file:
                scheme.save_to(file, pretty=True)
            for node, widget in zip(scheme.nodes, workflow.widgets, strict=True):
                if isinstance(widget, LearnerWidget) and widget.name not in earlier:
                    write_model(workflow, node, path.stem)


if __name__ == "__main__":
    main()
