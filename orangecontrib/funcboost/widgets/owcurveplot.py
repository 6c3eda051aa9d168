from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME
from Orange.widgets.utils.plot import OWPlotGUI
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.curves.depth import Depths, measure_depths, with_selection
from ..adapters.curves.differences import LEVEL, DifferingStretch, find_differences
from ..adapters.curves.groups import CurveGroups, span_text
from ..adapters.tables import Mismatch, listed
from ..core.curves.picking import Point, crossing, nearest
from ..core.curves.steps import DERIVATIVES
from ..core.inputs import Progress, part_of
from ..core.parameters import parameter
from .plots.curves import MOST_GROUPS, MOST_NAMED, drawable, group_entry
from .plots.selectable import SelectablePlot
from .plots.style import EVIDENCE_FOR, GREY, text_color
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import ParameterForm, text_label
from .shared.report import plain

NO_GROUPS = "(no groups)"
NO_ROWS = np.empty(0, dtype=int)
SKETCHED = 300  # rows of a large table that are drawn at once, while all are being measured
PICTURES = {
    "curves": "Curves",
    "means": "Means and ranges",
    "differences": "Differences from the mean",
    "boxplot": "Functional boxplot",
}


@dataclass
class PlotOptions:
    show: str = parameter("curves", "Show", choices=PICTURES)
    derivative: int = parameter(0, "Derivative", choices=DERIVATIVES)
    test: bool = parameter(
        False,
        "Mark where the groups differ",
        hint="A permutation test over the whole curve, which keeps each patient's rows together.",
    )


@dataclass(frozen=True)
class Result:
    depths: Depths
    differences: list[DifferingStretch]
    selected: Table | None
    annotated: Table


def with_outputs(
    depths: Depths, differences: list[DifferingStretch], selection: list[int], progress: Progress
) -> Result:
    """Copying many selected curves takes too long for the GUI thread."""
    rows = np.array(selection, dtype=int)
    selected = depths.table[rows] if selection else None
    return Result(depths, differences, selected, with_selection(depths.table, rows))


def measure(
    table: Table, order: int, test: bool, by: str | None, selection: list[int], progress: Progress
) -> Result:
    data = CurveGroups.of(table, order, by, part_of(progress, 0, 0.1))
    depths = measure_depths(table, data, part_of(progress, 0.1, 0.5 if test else 1))
    differences = find_differences(table, data, part_of(progress, 0.5, 1)) if test else []
    return with_outputs(depths, differences, selection, progress)


class OWCurvePlot(BackgroundWidget):
    name = "Curve Plot"
    description = "See curves by class, test where the classes differ, and find outliers."
    icon = "icons/CurvePlot.svg"
    priority = 20
    keywords = "curves, spectra, line plot, functional boxplot, depth, outliers, derivative"

    graph_name = "plot"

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
        self.differences: list[DifferingStretch] = []
        self.drawn, self._measured = NO_ROWS, (0, False)

        self.plot = SelectablePlot(self, self.describe)
        self.graph = self.plot  # the name that Orange's tools look for
        self.plot.view.clicked.connect(self.select_at)
        self.plot.view.crossed.connect(self.select_across)
        self.mainArea.layout().addWidget(self.plot)

        box = gui.vBox(self.controlArea, "View")
        self.form = ParameterForm(PlotOptions, self.params, self._view_changed)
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
        return QSize(940, 560)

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

    def _measuring(self) -> tuple[int, bool]:
        """The options that change more than the picture."""
        return self.params["derivative"], self.params["test"]

    def _view_changed(self) -> None:
        if self._measuring() != self._measured or self.Warning.cancelled.is_shown():
            self._measure()
        else:
            self._show()

    def _groupings(self) -> list[str]:
        domain = self.data.domain if self.data is not None else None
        columns = domain.class_vars + domain.metas if domain is not None else ()
        return [*(var.name for var in columns if var.is_discrete), NO_GROUPS]

    def _measure(self) -> None:
        self.depths, self._measured = None, self._measuring()
        self._show()
        if not self.data:
            self.cancel()
            self.on_done(None)
        else:
            by = self.group_by if self.group_by in self._groupings() else None
            by = "" if by == NO_GROUPS else by
            if len(self.data) > 10 * SKETCHED:
                self._sketch(self.data, by)
            self.compute(measure, self.data, *self._measured, by, self.selection)

    def _sketch(self, data: Table, by: str | None) -> None:
        some = data[np.linspace(0, len(data) - 1, SKETCHED).astype(int)]
        with suppress(Mismatch):  # the work itself reports it
            groups = CurveGroups.of(some, self.params["derivative"], by)
            channel = groups.channels.index(self.channel) if self.channel in groups.channels else 0
            self.plot.show_groups(groups, channel)
            self.caption.setText(f"A first sample. Measuring all {len(data):,} curves…")

    def on_done(self, result: Result | None) -> None:
        if result is None or result.depths is not self.depths:
            self.depths = result.depths if result else None
            self.differences = result.differences if result else []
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
        elif show == "differences":
            self._draw_differences(self.shown)
            marked = [NO_ROWS]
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
        lines = [
            "   ".join(f"{name}: {len(found):,}" for name, found in counts.items() if len(found))
        ]
        if sampled:
            lines.append(f"The plot shows a sample of {len(marked[0])}. A line selects among all.")
        if self.params["test"]:
            lines.append(self._draw_test(self.shown))
        if len(self.shown.groups) > (most := MOST_GROUPS if show == "curves" else MOST_NAMED):
            lines.append(f"Only {most} groups are drawn. Choose any other under Groups.")
        if show == "boxplot":
            lines.append(
                "Line: the deepest curve. Dark band: the central half. Light band: "
                "all but the outliers, which are dashed."
            )
        self.caption.setText("\n".join(lines))

    def _draw_test(self, data: CurveGroups) -> str:
        """Shades the stretches where the groups differ, and says what the test found."""
        assert self.depths
        if sum(group.value is not None for group in self.depths.data.groups) < 2:
            return "The test needs two groups. Choose a column under Group by."
        level = f"p ≤ {LEVEL} over the whole curve"
        if not self.differences:
            return f"The groups' means differ nowhere at {level}."
        spans = []
        for channel, start, stop, p in self.differences:
            if channel == self._channel:
                spans.append(span_text(start, stop, data.grid, data.axis.unit))
                self.plot.add_stretch(start, stop, EVIDENCE_FOR, 60, f"p ≤ {p:.3f}")
        self.plot.set_legend([*self.plot.plotItem.key.entries, ("differ", EVIDENCE_FOR, None)])
        others = sorted({each.channel for each in self.differences} - {self._channel})
        places = [f"at {listed(spans)}"] if spans else []
        if others:
            places.append(f"in {listed([data.channels[channel] for channel in others], 12)}")
        return f"The groups' means differ ({level}) {', and '.join(places)}."

    def _level(self) -> np.ndarray | float:
        """What is subtracted from every curve on show."""
        if self.depths and self.depths.data.groups and self.params["show"] == "differences":
            return self.depths.data.mean[self._channel]
        return 0.0

    def _draw_differences(self, data: CurveGroups) -> None:
        self.plot.start(data, self._channel)
        title = f"{data.value_title(self._channel)} less the overall mean"
        self.plot.set_y_axis(title, data.axis.value_unit)
        self.plot.add_curves(data.grid, np.zeros(len(data.grid)), GREY)
        level = self._level()
        for group in data.groups[:MOST_NAMED]:
            self.plot.add_bold(
                data.grid, group.mean[self._channel] - level, group_entry(data, group)
            )

    def _draw_boxplots(self, data: CurveGroups) -> None:
        assert self.depths
        self.plot.start(data, self._channel)
        for group in data.groups[:MOST_NAMED]:
            box, entry = self.depths.boxplots[group], group_entry(data, group)
            for (low, high), alpha in ((box.whiskers, 30), (box.central, 75)):
                self.plot.add_band(
                    data.grid, low[self._channel], high[self._channel], entry.color, alpha
                )
            self.plot.add_bold(data.grid, box.deepest[self._channel], entry)

    def _mark(
        self,
        data: CurveGroups,
        rows: np.ndarray,
        width: int,
        style: Qt.PenStyle = Qt.SolidLine,
        ink: bool = False,
    ) -> np.ndarray:
        """Draws some curves over the rest, in their groups' colors or in the color of text."""
        rows = drawable(rows, data, share=0.4)
        parts = [(group_entry(data, g).color, rows[np.isin(rows, g.rows)]) for g in data.groups]
        for color, own in [(text_color(self), rows)] if ink else parts:
            if len(own):
                curves = data.lines(own, self._channel) - self._level()
                self.plot.add_curves(
                    data.grid, curves, color, 200 if ink else 255, width, style
                ).setZValue(2)
        return rows

    def _row_at(self, point: Point, reach: Point) -> int | None:
        if self.shown is None:
            return None
        lines = self.shown.lines(self.drawn, self._channel) - self._level()
        found = nearest(lines, self.shown.grid, point, reach)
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
            rows = self._rows()
            lines = self.shown.lines(rows, self._channel) - self._level()
            self.select(rows[crossing(lines, self.shown.grid, one, other)].tolist(), keys)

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
            self.compute(with_outputs, self.depths, self.differences, self.selection)

    def send_report(self) -> None:
        choices = {"Channel": "channel", "Group by": "group_by", "Groups": "only"}
        chosen = [(label, self.choices[name].currentText()) for label, name in choices.items()]
        self.report_items(self.form.report_rows() + chosen)
        self.report_plot()
        self.report_caption(self.caption.text())
