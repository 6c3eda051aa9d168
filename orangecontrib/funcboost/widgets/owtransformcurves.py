from dataclasses import dataclass
from typing import Any

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QHBoxLayout
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..adapters.curves.groups import CurveGroups
from ..adapters.curves.transforms import TransformCurves
from ..adapters.tables import Layout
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
    before: CurveGroups
    after: CurveGroups


def transform(preprocessor: TransformCurves, data: Table, progress: Progress) -> Transformed:
    estimator, table = preprocessor.fit_transform(data, part_of(progress, 0, 0.9))
    layout, last = Layout.of(data.domain), part_of(progress, 0.9, 1)
    values = table.X[:, : table.X.shape[1] - len(layout.others)]
    if estimator.gives_coefficients:
        values = estimator.rebuilt(values)
    values = values.reshape(len(table), len(layout.channels), -1)
    after = CurveGroups.of_values(values, estimator.grid_, layout.channels, table, progress=last)
    return Transformed(estimator, table, CurveGroups.of(data, progress=last), after)


class OWTransformCurves(BackgroundWidget):
    name = "Transform Curves"
    description = "Crop, smooth, differentiate, resample, scale, align and project curves."
    icon = "icons/TransformCurves.svg"
    priority = 30
    keywords = "curves, spectra, preprocess, spline, derivative, snv, register, fourier, fpca"

    graph_name = "after.plotItem"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table)
        preprocessor = Output("Preprocessor", Preprocess, dynamic=False)

    class Information(OWWidget.Information):
        learnt = Msg(
            "These steps learn from all rows. To cross-validate, give Test and Score the original "
            "data and the Preprocessor output."
        )

    params: dict[str, Any] = Setting({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: Transformed | None = None
        self.form = ParameterForm(CurveTransform, self.params, self._changed)
        for name, text in (("start", "Start"), ("stop", "End"), ("points", "As it is")):
            self.form.controls[name].automatic.setText(text)
        self._suggest(width=2, points=100, functions=10)
        gui.vBox(self.controlArea, "Steps, in this order").layout().addWidget(self.form)
        gui.rubber(self.controlArea)

        self.channel_choice = NameChoice(lambda _: self._draw())
        self.mainArea.layout().addWidget(self.channel_choice)
        self.before, self.after = CurvePlot(), CurvePlot()
        plots = gui.widgetBox(self.mainArea, orientation=QHBoxLayout())
        for title, plot in (("Before", self.before), ("After", self.after)):
            gui.vBox(plots, title).layout().addWidget(plot)
        self.steps = text_label(self.mainArea)
        self._changed()

    def sizeHint(self) -> QSize:
        return QSize(1000, 480)

    def _suggest(self, **values: float) -> None:
        """What a number starts from when its box is unticked."""
        for name, value in values.items():
            if self.params[name] is None:
                self.form.controls[name].spin.setValue(value)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self._transform()

    def _changed(self) -> None:
        projecting = self.params["basis"] != "none"
        needs = {"width": self.params["smooth"], "max_shift": self.params["align"]}
        for name, on in (needs | {"functions": projecting, "coefficients": projecting}).items():
            self.form.controls[name].setEnabled(on)
        self.Outputs.preprocessor.send(TransformCurves(**self.params))
        self._transform()

    def _transform(self) -> None:
        if self.data:
            self.compute(transform, TransformCurves(**self.params), self.data)
        else:
            self.cancel()
            self.on_done(None)

    def on_done(self, result: Transformed | None) -> None:
        self.result = result
        self.Information.learnt(shown=bool(result and result.estimator.learns))
        self.steps.setText("\n".join(f"{step}: {text}" for step, text in self._summary().items()))
        channels, chosen = (
            result.before.channels if result else ("",),
            self.channel_choice.currentData(),
        )
        self.channel_choice.offer(channels[0], channels[1:], chosen if chosen in channels else "")
        self.channel_choice.setVisible(len(channels) > 1)
        if result:
            grid = result.before.grid
            self._suggest(start=grid[0], stop=grid[-1], points=len(grid))
        self._draw()
        self.Outputs.data.send(result.table if result else None)

    def _summary(self) -> dict[str, str]:
        return self.result.estimator.summary() if self.result else {}

    def _draw(self) -> None:
        shown = (self.result.before, self.result.after) if self.result else (None, None)
        for plot, groups in zip((self.before, self.after), shown, strict=True):
            plot.reset()
            plot.show_groups(groups, self.channel_choice.currentIndex())
        self.after.set_legend([])

    def send_report(self) -> None:
        self.report_items(self._summary() or self.form.report_rows())
        if self.result:
            self.report_plot("Before", self.before.plotItem)
            self.report_plot("After", self.after.plotItem)
