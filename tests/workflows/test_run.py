import re
import subprocess
import sys
from pathlib import Path

import Orange

from orangecontrib.funcboost import tutorials

SCORES = re.compile(r"Model +AUC +CA.*\n.* [01]\.\d{3} ")


def run(*arguments):
    command = [sys.executable, "-m", "orangecontrib.funcboost.cli", "run", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_bundled_workflow_prints_its_scores():
    result = run(Path(tutorials.__file__).parent / "40-select-features.ows")
    assert result.returncode == 0, result.stderr
    assert re.search(r"Best five features +high fat .* [01]\.\d{3} ", result.stdout)


def test_a_workflow_of_orange_itself_runs():
    result = run(next((Path(Orange.__file__).parent / "canvas" / "workflows").glob("*cross*.ows")))
    assert result.returncode == 0, result.stderr
    assert SCORES.search(result.stdout)


def test_a_missing_widget_and_a_failing_one_are_named(tmp_path):
    (tmp_path / "broken.ows").write_text(
        """<scheme version="2.0"><nodes>
        <node id="0" title="Iris" position="(0, 0)"
              qualified_name="Orange.widgets.data.owfile.OWFile"/>
        <node id="1" title="No curves" position="(0, 0)"
              qualified_name="orangecontrib.funcboost.widgets.owkernel.OWKernelNeighbors"/>
        </nodes><links>
        <link id="0" source_node_id="0" sink_node_id="1" source_channel="Data" sink_channel="Data"
              enabled="true"/>
        </links></scheme>"""
    )
    result = run(tmp_path / "broken.ows")
    assert result.returncode == 1
    assert "Error: No curves: The data has no curves" in result.stderr
    (tmp_path / "broken.ows").write_text((tmp_path / "broken.ows").read_text().replace("OWK", "X"))
    result = run(tmp_path / "broken.ows")
    assert result.returncode == 1 and "add-on missing" in result.stderr


def test_a_file_that_is_no_workflow_gets_a_plain_message():
    result = run(__file__)
    assert result.returncode == 1
    assert "not an Orange workflow" in result.stderr and "Traceback" not in result.stderr


def test_a_run_remembers_no_file_for_the_next(tmp_path, monkeypatch):
    """An empty Load Model opens the last model that Orange has noted in Qt's settings."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    (tmp_path / "load.ows").write_text(
        """<scheme version="2.0"><nodes>
        <node id="0" title="Load Model" position="(0, 0)"
              qualified_name="Orange.widgets.model.owloadmodel.OWLoadModel"/>
        </nodes></scheme>"""
    )
    assert run(tmp_path / "load.ows").returncode == 0
    assert not any("recent-paths" in path.read_text() for path in tmp_path.rglob("*.conf"))
