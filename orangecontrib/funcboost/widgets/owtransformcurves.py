from dataclasses import dataclass
from typing import Any

from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..adapters.curves.groups import CurveGroups, grouping
from ..adapters.curves.transforms import TransformCurves
from ..adapters.tables import Layout, curve_columns
from ..core.curves.transform import CurveTransform
from ..core.inputs import Progress, part_of
from .plots.curves import CurvePlot
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import ParameterForm, text_label


@dataclass(frozen=True)
class Transformed:
    estimator: CurveTransform
    table: Table
    warps: Table | None
    before: CurveGroups
    after: CurveGroups


def transform(params: dict[str, Any], data: Table, progress: Progress) -> Transformed:
    share = 0.45 if params["align"] else 0.9
    step, table = TransformCurves(**params).fit_transform(data, part_of(progress, 0, share))
    estimator, warps, last = step.estimator, None, part_of(progress, 0.9, 1)
    if params["align"]:
        warping = TransformCurves(**params | {"warps": True, "basis": "none"})
        warps = warping.fit_transform(data, part_of(progress, share, 0.9))[1]
    if estimator.gives_coefficients:
        curves = estimator.rebuilt(table.X[:, : sum(map(len, estimator.functions_))])
        columns = curve_columns(estimator.grid_, step.channels, step.axis)
        layout = Layout(estimator.grid_, step.channels, columns)
        after = CurveGroups.of_values(curves, layout, *grouping(table), progress=last)
    else:
        after = CurveGroups.of(table, progress=last)
    return Transformed(estimator, table, warps, CurveGroups.of(data, progress=last), after)


class OWTransformCurves(BackgroundWidget):
    name = "Transform Curves"
    description = "Crop, smooth, correct, differentiate, align and project curves."
    icon = "icons/TransformCurves.svg"
    priority = 30
    keywords = (
        "curves, spectra, preprocess, spline, derivative, snv, msc, baseline, register, elastic, "
        "warp, fourier, fpca, pace, sparse"
    )

    graph_name = "after"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        warps = Output("Warps", Table)
        preprocessor = Output("Preprocessor", Preprocess, dynamic=False)

    class Information(OWWidget.Information):
        learnt = Msg(
            "These steps learn from the curves. Diagnostic Test and FuncBoost's learners repeat "
            "that on training rows alone.\nTo test Orange's other learners in Test and Score, give "
            "it the original data and the Preprocessor output."
        )

    settings_version = 2
    params: dict[str, Any] = Setting({})

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version < 2:
            settings["params"] = CurveTransform.DEFAULTS_OF_VERSION_1 | settings.get("params", {})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: Transformed | None = None
        self.form = ParameterForm(CurveTransform, self.params, self._changed)
        self._suggest(width=2, points=100, functions=10, variance=99)
        cut_from, cut_to = (self.form.controls[name].tick for name in ("cut_start", "cut_stop"))
        cut_from.clicked.connect(cut_to.setChecked)  # a cut needs both of its ends
        cut_to.clicked.connect(cut_from.setChecked)
        gui.vBox(self.controlArea, "Steps, in this order").layout().addWidget(self.form)
        gui.rubber(self.controlArea)

        self.channel_choice = NameChoice(lambda _: self._draw())
        self.mainArea.layout().addWidget(self.channel_choice)
        self.before, self.after = CurvePlot(), CurvePlot()
        for title, plot in (("Before", self.before), ("After", self.after)):
            gui.vBox(self.mainArea, title).layout().addWidget(plot)
        self.steps = text_label(self.mainArea)
        self._changed()

    def sizeHint(self) -> QSize:
        return QSize(980, 660)

    def _suggest(self, **values: float) -> None:
        """What a number starts from when it comes into use."""
        for name, value in values.items():
            if self.params[name] is None:
                self.form.controls[name].spin.setValue(value)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self._transform()

    def _changed(self) -> None:
        params = self.params
        needed = {
            "width": params["smooth"],
            "baseline_width": params["baseline"] == "asymmetric",
            "max_shift": params["align"] is True,
            "stiffness": params["align"] == "elastic",
            "functions": params["basis"] != "none",
            "variance": params["basis"] == "fpca" and params["functions"] is None,
            "coefficients": params["basis"] != "none",
        }
        for name, shown in needed.items():
            self.form.set_shown(name, shown)
        self.Outputs.preprocessor.send(TransformCurves(**params))
        self._transform()

    def _transform(self) -> None:
        if self.data:
            self.compute(transform, dict(self.params), self.data)
        else:
            self.cancel()
            self.on_done(None)

    def on_done(self, result: Transformed | None) -> None:
        self.result = result
        self.Information.learnt(shown=bool(result and result.estimator.learns))
        self.steps.setText("\n".join(f"{step}: {text}" for step, text in self._summary().items()))
        channels = result.before.channels if result else ("",)
        chosen = self.channel_choice.currentData()
        self.channel_choice.offer(channels[0], channels[1:], chosen if chosen in channels else "")
        self.channel_choice.setVisible(len(channels) > 1)
        if result:
            grid = result.before.grid
            self._suggest(start=grid[0], stop=grid[-1], points=len(grid))
            self._suggest(cut_start=grid[len(grid) * 9 // 20], cut_stop=grid[len(grid) * 11 // 20])
        self._draw()
        self.Outputs.data.send(result.table if result else None)
        self.Outputs.warps.send(result.warps if result else None)

    def _summary(self) -> dict[str, str]:
        return self.result.estimator.summary() if self.result else {}

    def _draw(self) -> None:
        shown = (self.result.before, self.result.after) if self.result else (None, None)
        for plot, groups in zip((self.before, self.after), shown, strict=True):
            plot.reset()
            plot.show_groups(groups, self.channel_choice.currentIndex())
        self.before.set_legend([])

    def send_report(self) -> None:
        self.report_items(self._summary() or self.form.report_rows())
        if self.result:
            self.report_plot("Before", self.before.plotItem)
            self.report_plot("After", self.after.plotItem)
