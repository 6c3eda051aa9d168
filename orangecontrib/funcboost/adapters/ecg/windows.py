"""A model of short ECGs reads a long one window by window, so that no episode is missed."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from Orange.data import Domain, Table

from ...core.ecg import columns as names
from ...core.ecg.analysis import EcgAnalysis, analyze_windows
from ...core.ecg.timeline import Timeline
from ...core.inputs import Progress, no_progress, step_of
from ...core.roles import healthy_class
from ..origins import origin, shared_step
from .features import computed_features
from .reading import for_each_recording
from .tables import has_recordings, numbers, without_columns

if TYPE_CHECKING:
    from ..base_model import EstimatorModel

FEWEST_WINDOWS = 2.5  # a shorter recording is one row, as in training


class WindowReader:
    """Base of the steps that compute features from an `EcgAnalysis`."""

    leads: tuple[str, ...]
    trained_lead: str
    window: float  # seconds that a training row stood for; 0: recordings are never cut

    def __call__(self, table: Table) -> np.ndarray:
        return computed_features(self, table, FEWEST_WINDOWS * (self.window or np.inf))

    def window_values(self, row: Table, analyses: list[EcgAnalysis]) -> np.ndarray:
        """This step's features for some windows of one row's recording."""
        raise NotImplementedError

    def whole_recordings(self, model: "EstimatorModel", table: Table) -> dict[int, np.ndarray]:
        """By row, the probabilities of the recordings that are much longer than in training."""
        if any(shared_step(var) == self for var in table.domain.attributes):
            return {}
        return {row: each.overall for row, each in enumerate(self.timelines(model, table)) if each}

    def timelines(
        self, model: "EstimatorModel", table: Table, progress: Progress = no_progress
    ) -> list[Timeline | None]:
        """For each row; None if it is short or unusable."""
        found: list[Timeline | None] = [None] * len(table)
        if not self.window or not has_recordings(table.domain):
            return found
        exclusive, diagnoses = model.domain.class_var is not None, model.diagnoses
        name = healthy_class(diagnoses) if exclusive else None
        healthy = None if name is None else diagnoses.index(name)
        rows = np.flatnonzero(numbers(table, names.DURATION) >= FEWEST_WINDOWS * self.window)
        for done, row in enumerate(rows):
            step = step_of(progress, done, len(rows))
            spans, windows = self._cut(model.domain, table[row : row + 1], step)
            if windows is not None:
                found[row] = Timeline(spans, model.probabilities(windows), exclusive, healthy)
        return found

    def windows(self, domain: Domain, row: Table) -> Table | None:
        """The windows of one row's timeline, for a model with this domain."""
        return self._cut(domain, row, no_progress)[1]

    def _cut(
        self, domain: Domain, row: Table, progress: Progress
    ) -> tuple[np.ndarray, Table | None]:
        """The windows' spans, and a table of them with the features of all such steps."""
        own = [
            var
            for var in dict.fromkeys(map(origin, domain.attributes))
            if isinstance(step := shared_step(var), WindowReader) and step.window
        ]
        analyses = {}
        for step in dict.fromkeys(map(shared_step, own)):
            work = partial(analyze_windows, leads=step.leads, seconds=self.window)
            (result,) = for_each_recording(work, row, progress, step.trained_lead)
            analyses[step] = {} if isinstance(result, str) else result
        spans = sorted(set.intersection(*map(set, analyses.values())))
        if not spans:
            return np.empty((0, 2)), None
        values = {
            step: step.window_values(row, [found[span] for span in spans])
            for step, found in analyses.items()
        }
        columns = [values[shared_step(var)][:, var.compute_value.index] for var in own]
        rest = without_columns(row, own)[np.zeros(len(spans), int)]
        features = np.column_stack([*columns, rest.X])
        windows = Domain([*own, *rest.domain.attributes], None, rest.domain.metas)
        return np.array(spans), Table.from_numpy(windows, features, metas=rest.metas, ids=rest.ids)
