"""Work saved by `write.py` keeps opening."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from orangecanvas.scheme.readwrite import loads, parse_ows_stream

from orangecontrib.funcboost.workflows import open_workflow, widget_registry

HERE = Path(__file__).parent
PREDICT = """
import json, pickle, sys
*models, data = [pickle.loads(open(path, "rb").read()) for path in sys.argv[1:]]
def estimate(model, rows):
    return model.probabilities(rows) if model.diagnoses else model(rows)[:, None]
print(json.dumps([estimate(*pair).tolist() for pair in zip(models, data)]))
"""


def in_release(path):
    return path.relative_to(HERE).with_suffix("").as_posix()


def test_there_is_a_workflow_for_every_widget_and_a_model_for_every_learner():
    saved = "".join(path.read_text(encoding="utf-8") for path in HERE.rglob("*.ows"))
    for widget in widget_registry().widgets("FuncBoost"):
        assert widget.qualified_name in saved
        if "Model" in [output.name for output in widget.outputs]:
            assert any(HERE.rglob(f"{widget.name.lower().replace(' ', '-')}.pkcls"))


def contains(now, saved):
    """Later versions may add settings."""
    if isinstance(saved, dict):
        return all(key in now and contains(now[key], value) for key, value in saved.items())
    return now == saved


@pytest.mark.parametrize("path", sorted(HERE.rglob("*.ows")), ids=in_release)
def test_settings_come_back_and_models_predict_the_same_in_a_new_process(path, tmp_path):
    records = {p: json.loads(p.read_text(encoding="utf-8")) for p in path.parent.glob("*.json")}
    records = {p: record for p, record in records.items() if record["workflow"] == path.name}
    with path.open("rb") as file:
        nodes = parse_ows_stream(file).nodes
    with open_workflow(path) as workflow:
        assert not workflow.errors()
        for node, widget in zip(nodes, workflow.widgets, strict=True):
            if node.qualified_name.startswith("orangecontrib.funcboost."):
                saved = loads(node.data.data, node.data.format)
                saved.pop("__version__", None)
                assert contains(widget.settingsHandler.pack_data(widget), saved), node.title
        data = []
        for record in records.values():
            table = next(iter(workflow.outputs[workflow.widget(record["source"])].values()))
            data.append(table[record["rows"]])
    (tmp_path / "data").write_bytes(pickle.dumps(data))
    files = [*(record.with_suffix(".pkcls") for record in records), tmp_path / "data"]
    predicted = json.loads(subprocess.check_output([sys.executable, "-c", PREDICT, *files]))
    for estimates, record in zip(predicted, records.values(), strict=True):
        np.testing.assert_allclose(estimates, record["probabilities"], atol=1e-3)


@pytest.mark.parametrize("path", sorted(HERE.rglob("*.pkcls")), ids=in_release)
def test_a_saved_model_names_nothing_of_ours_but_restore(path):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    with path.open("rb") as file:
        Recorder(file).load()
    ours = {name for name in names if name.startswith("orangecontrib")}
    assert ours == {"orangecontrib.funcboost.saved.restore"}
    assert not [name for name in names if name.startswith("Orange.data.table")]
