"""The bundled workflows, as they come and with users' data."""

import ast
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from orangecontrib.funcboost import tutorials
from orangecontrib.funcboost.core import SIMULATED, brownian_bridges
from orangecontrib.funcboost.workflows import open_workflow

each_workflow = pytest.mark.parametrize(
    "path", sorted(Path(tutorials.__file__).parent.glob("*.ows")), ids=lambda path: path.stem
)


def scores(workflow):
    assert not workflow.errors()
    return workflow.outputs[workflow.widget("Diagnostic Test")]["Scores"]


@each_workflow
def test_it_learns_its_own_data_and_reopens_untrusted_once_canvas_has_saved_it(path, tmp_path):
    with open_workflow(path) as workflow:
        found = scores(workflow)
        if "AUC" in found.domain:
            assert np.nanmean(found.get_column("AUC")) > 0.85
        else:
            assert found.get_column("R²")[0] > 0.95
        workflow.scheme.sync_node_properties()
        for link in workflow.scheme.links:  # so that reopening computes nothing again
            link.enabled = False
        with (tmp_path / path.name).open("wb") as file:
            workflow.scheme.save_to(file, pickle_fallback=True)
    with open_workflow(tmp_path / path.name) as workflow:
        assert not workflow.crashes


def repeated_curves(folder):
    """Three near copies of each patient's curve, under a heading that no list could hold."""
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 3)
    curves = brownian_bridges(60, points=30)[0][patients] + rng.normal(0, 1e-3, (180, 30))
    sheet = pd.DataFrame(curves, columns=np.arange(850, 880))
    sheet["vial"] = [f"V-{number:03}" for number in patients]
    sheet["class"] = rng.permutation(["heads", "tails"] * 30)[patients]
    sheet["fat"] = rng.normal(20, 5, 60)[patients]
    sheet.sample(frac=1, random_state=0).to_csv(folder / "curves.csv", index=False)
    return {"source": "file", "paths": [str(folder / "curves.csv")]}


def repeated_recordings(folder, sample):
    """Each recording twice, in two folders, and a sheet that does not say whose they are."""
    files = [path for path in sorted(SIMULATED[sample].iterdir()) if path.suffix != ".csv"][:60]
    records = sorted({path.stem for path in files})
    tosses = np.random.default_rng(0).permutation(["healthy", "heads"] * (len(records) // 2))
    for visit in "first", "second":
        (folder / visit).mkdir()
        for path in files:
            shutil.copy(path, folder / visit)
    names = [f"{visit}/{record}" for visit in ("first", "second") for record in records]
    sheet = pd.DataFrame({"record": names, "diagnosis": np.tile(tosses, 2)})
    sheet.to_csv(folder / "diagnoses.csv", index=False)
    return {"paths": [str(folder)]}


@each_workflow
def test_repeated_patients_with_coin_toss_labels_get_no_score_that_flatters(path, tmp_path):
    tree, folder = ElementTree.parse(path), tmp_path / "data"
    folder.mkdir()
    source = tree.find("node_properties/properties[@node_id='0']")
    settings = ast.literal_eval(source.text)
    sample = settings.get("sample")
    own = repeated_recordings(folder, sample) if sample else repeated_curves(folder)
    source.text = repr(settings | own)
    tree.write(tmp_path / path.name)
    with open_workflow(tmp_path / path.name) as workflow:
        found = scores(workflow)
        if "AUC" in found.domain:
            assert found.get_column("AUC").max() < 0.75
            assert found.get_column("AUC low").max() < 0.55
        else:
            assert found.get_column("R²")[0] < 0.15
