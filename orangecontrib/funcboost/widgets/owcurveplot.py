from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QPalette
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME
from Orange.widgets.utils.plot import OWPlotGUI
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.curves.depth import Depths, measure_depths, with_selection
from ..adapters.curves.groups import CurveGroups
from ..core.curves.picking import Point, crossing, nearest
from ..core.curves.transform import DERIVATIVES
from ..core.inputs import Progress
from ..core.parameters import parameter
from .plots.curves import MOST_GROUPS, MOST_NAMED, drawable
from .plots.selectable import SelectablePlot
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import ParameterForm, text_label
from .shared.report import plain

NO_GROUPS = "(no groups)"
NO_ROWS = np.empty(0, dtype=int)


@dataclass
class View:
    show: str = parameter(
        "curves",
        "Show",
        choices={"curves": "Curves", "means": "Means and ranges", "boxplot": "Functional boxplot"},
    )
    derivative: int = parameter(0, "Derivative", choices=DERIVATIVES)


@dataclass(frozen=True)
class Result:
    depths: Depths
    selected: Table | None
    annotated: Table


def with_outputs(depths: Depths, selection: list[int], progress: Progress) -> Result:
    """Copying many selected curves takes too long for the GUI thread."""
    rows = np.array(selection, dtype=int)
    selected = depths.table[rows] if selection else None
    return Result(depths, selected, with_selection(depths.table, rows))


def measure(
    data: Table, order: int, by: str | None, selection: list[int], progress: Progress
) -> Result:
    return with_outputs(measure_depths(data, order, by, progress), selection, progress)


class OWCurvePlot(BackgroundWidget):
    name = "Curve Plot"
    description = "See curves and their derivatives by class, find outliers, and select curves."
    icon = "icons/CurvePlot.svg"
    priority = 20
    keywords = "curves, spectra, line plot, functional boxplot, depth, outliers, derivative"

    graph_name = "plot.plotItem"

    class Inputs:
        data = Input("Data", Table, default=True)
        subset = Input("Data Subset", Table)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)

    class Warning(BackgroundWidget.Warning):
        empty = Msg("Curves with no observed point are not shown: {}.")
        strangers = Msg("Some rows of the subset are not in the data.")

    params: dict[str, Any] = Setting({})
    group_by = Setting("", schema_only=True)  # "" for the class
    only = Setting("", schema_only=True)  # "" for all groups
    channel = Setting("", schema_only=True)  # "" for the first
    selection: list[int] = Setting([], schema_only=True)
    selected_among = Setting(0, schema_only=True)  # rows: a saved selection fits no other data

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.subset: Table | None = None
        self.depths: Depths | None = None
        self.shown: CurveGroups | None = None
        self.drawn, self._order = NO_ROWS, None

        self.plot = SelectablePlot(self, self.describe)
        self.graph = self.plot  # the name that Orange's tools look for
        self.plot.view.clicked.connect(self.select_at)
        self.plot.view.crossed.connect(self.select_across)
        self.mainArea.layout().addWidget(self.plot)

        box = gui.vBox(self.controlArea, "View")
        self.form = ParameterForm(View, self.params, self._view_changed)
        box.layout().addWidget(self.form)
        self.choices = {}
        for name, label in (("channel", "Channel"), ("group_by", "Group by"), ("only", "Groups")):
            self.choices[name] = NameChoice(partial(self._chosen, name))
            self.form.form.addRow(f"{label}:", self.choices[name])
        self.caption = text_label(self.mainArea)
        self.outlier_button = gui.button(
            self.controlArea, self, "Select Outliers", self.select_outliers, autoDefault=False
        )
        gui.rubber(self.controlArea)
        self._tools = OWPlotGUI(self)
        self._tools.box_zoom_select(self.controlArea)
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(790, 520)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        if self.data is not None:
            same_rows = data is not None and np.array_equal(data.ids, self.data.ids)
            self.selection = self.selection if same_rows else []
        elif data is not None and len(data) != self.selected_among:
            self.selection = []
        self.data = data
        self._measure()

    @Inputs.subset
    def set_subset(self, subset: Table | None) -> None:
        self.subset = subset
        self._draw()

    def _chosen(self, name: str, value: str) -> None:
        setattr(self, name, value)
        if name == "group_by":
            self._measure()
        else:
            self._show()

    def _view_changed(self) -> None:
        if self.params["derivative"] != self._order or self.Warning.cancelled.is_shown():
            self._measure()
        else:
            self._draw()

    def _groupings(self) -> list[str]:
        domain = self.data.domain if self.data is not None else None
        columns = domain.class_vars + domain.metas if domain is not None else ()
        return [*(var.name for var in columns if var.is_discrete), NO_GROUPS]

    def _measure(self) -> None:
        self.depths, self._order = None, self.params["derivative"]
        self._show()
        if not self.data:
            self.cancel()
            self.on_done(None)
        else:
            by = self.group_by if self.group_by in self._groupings() else None
            by = "" if by == NO_GROUPS else by
            self.compute(measure, self.data, self._order, by, self.selection)

    def on_done(self, result: Result | None) -> None:
        if (depths := result.depths if result else None) is not self.depths:
            self.depths = depths
            self._show()
        self.Outputs.selected.send(result.selected if result else None)
        self.Outputs.data.send(result.annotated if result else None)

    def _show(self) -> None:
        """Offer the choices that the data has, and draw from afar. Others keep their names."""
        data = self.depths.data if self.depths else None
        channels = data.channels if data else ("",)
        groups = data.groups if data else []
        for name, automatic, names in (
            ("channel", channels[0] or "Only one", channels[1:]),
            ("group_by", "Class", self._groupings()),
            ("only", "All", [group.name for group in groups if group.name]),
        ):
            chosen = getattr(self, name)
            self.choices[name].offer(automatic, names, chosen if chosen in names else "")
            self.choices[name].setEnabled(bool(names))
        only = [group for group in groups if self.only and group.name == self.only]
        self.shown = replace(data, groups=only or groups) if data else None
        empty = len(data.curves) - sum(len(group.rows) for group in groups) if data else 0
        self.Warning.empty(empty, shown=bool(empty))
        self.plot.reset()
        self._draw()

    @property
    def _channel(self) -> int:
        return self.choices["channel"].currentIndex()

    def _rows(self) -> np.ndarray:
        """Those of the groups on show, be they drawn or not."""
        groups = self.shown.groups if self.shown else []
        return np.sort(np.concatenate([NO_ROWS, *(group.rows for group in groups)]))

    def _outliers(self) -> np.ndarray:
        if not (self.depths and self.shown):
            return NO_ROWS
        found = [g.rows[self.depths.boxplots[g].outliers] for g in self.shown.groups]
        return np.concatenate([NO_ROWS, *found])

    def _draw(self) -> None:
        rows, outliers = self._rows(), self._outliers()
        self.outlier_button.setEnabled(bool(len(outliers)))
        self.Warning.strangers.clear()
        if self.shown is None or self.data is None:
            self.drawn = self.plot.show_groups(None)
            self.caption.setText("No curves.")
            return
        subset = NO_ROWS
        if self.subset is not None:
            subset = rows[np.isin(self.data.ids[rows], self.subset.ids)]
            self.Warning.strangers(shown=not np.isin(self.subset.ids, self.data.ids).all())
        selected, show = rows[np.isin(rows, self.selection)], self.params["show"]
        if show == "boxplot":
            self._draw_boxplots(self.shown)
            marked = [self._mark(self.shown, outliers, 1, Qt.DashLine)]
        else:
            faint = len(subset) + len(selected) > 0
            marked = [self.plot.show_groups(self.shown, self._channel, show == "curves", faint)]
        sampled = show == "curves" and len(marked[0]) < len(rows)
        marked += [self._mark(self.shown, subset, 2), self._mark(self.shown, selected, 2, ink=True)]
        self.drawn = np.unique(np.concatenate(marked))

        counts = {
            "Curves": rows,
            "Outliers": outliers,
            "In the subset": subset,
            "Selected": selected,
        }
        lines = [f"{label}: {len(found):,}." for label, found in counts.items() if len(found)]
        if sampled:
            lines.append(
                f"{len(marked[0])} are drawn, over the range of all. A line selects among all."
            )
        if len(self.shown.groups) > (most := MOST_GROUPS if show == "curves" else MOST_NAMED):
            lines.append(f"Only {most} groups are drawn. Choose any other under Groups.")
        if show == "boxplot":
            lines.append(
                "Line: the deepest curve. Dark band: the central half. Light band: "
                "all but the outliers, which are dashed."
            )
        self.caption.setText(" ".join(lines))

    def _draw_boxplots(self, data: CurveGroups) -> None:
        assert self.depths
        self.plot.start(data, self._channel)
        for group in data.groups[:MOST_NAMED]:
            box = self.depths.boxplots[group]
            for (low, high), alpha in ((box.whiskers, 30), (box.central, 75)):
                self.plot.add_band(
                    data.grid, low[self._channel], high[self._channel], group.color, alpha
                )
            self.plot.add_bold(data.grid, box.deepest[self._channel], group.color)

    def _mark(
        self,
        data: CurveGroups,
        rows: np.ndarray,
        width: int,
        style: Qt.PenStyle = Qt.SolidLine,
        ink: bool = False,
    ) -> np.ndarray:
        """Draws some curves over the rest, in their groups' colors or in the color of text."""
        rows = drawable(rows, data.grid, share=0.4)
        parts = [(g.color, rows[np.isin(rows, g.rows)]) for g in data.groups if len(rows)]
        for color, own in [(self.palette().color(QPalette.Text).getRgb(), rows)] if ink else parts:
            if len(own):
                curves = data.curves[own, self._channel]
                self.plot.add_curves(
                    data.grid, curves, color, 200 if ink else 255, width, style
                ).setZValue(2)
        return rows

    def _row_at(self, point: Point, reach: Point) -> int | None:
        if self.shown is None:
            return None
        found = nearest(self.shown.curves[self.drawn, self._channel], self.shown.grid, point, reach)
        return None if found is None else int(self.drawn[found])

    def describe(self, point: Point, reach: Point) -> str:
        row = self._row_at(point, reach)
        if row is None or self.depths is None:
            return ""
        instance, domain = self.depths.table[row], self.depths.table.domain
        columns = domain.class_vars[:3] + domain.metas[:-2][:6] + domain.metas[-2:]
        lines = [f"{plain(var.name)}: {plain(str(instance[var])[:80])}" for var in columns]
        return "<br>".join([f"<b>Row {row + 1}</b>", *lines])

    def select_at(self, point: Point, reach: Point, keys: Any = Qt.NoModifier) -> None:
        row = self._row_at(point, reach)
        self.select([] if row is None else [row], keys)

    def select_across(self, one: Point, other: Point, keys: Any = Qt.NoModifier) -> None:
        if self.shown:
            crossed = crossing(self.shown.curves[:, self._channel], self.shown.grid, one, other)
            self.select(crossed[np.isin(crossed, self._rows())].tolist(), keys)

    def select_outliers(self) -> None:
        self.select(self._outliers().tolist())

    def select(self, rows: list[int], keys: Any = Qt.NoModifier) -> None:
        """Shift adds to the selection, Alt takes away, and Ctrl toggles."""
        if self.depths is None:
            return
        chosen, before = set(rows), set(self.selection)
        if keys & Qt.ShiftModifier:
            chosen |= before
        elif keys & Qt.AltModifier:
            chosen = before - chosen
        elif keys & Qt.ControlModifier:
            chosen ^= before
        if chosen != before:
            self.selection, self.selected_among = sorted(chosen), len(self.depths.table)
            self._draw()
            self.compute(with_outputs, self.depths, self.selection)

    def send_report(self) -> None:
        choices = {"Channel": "channel", "Group by": "group_by", "Groups": "only"}
        chosen = [(label, self.choices[name].currentText()) for label, name in choices.items()]
        self.report_items(self.form.report_rows() + chosen)
        self.report_plot()
        self.report_caption(self.caption.text())
