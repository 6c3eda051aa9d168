"""A Matplotlib figure: on screen in the theme's colors, and in files black on white."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Any, BinaryIO

from AnyQt.QtCore import QEvent
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QScrollArea

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

type Painter = Callable[["Axes"], None]
type Inches = tuple[float, float]


def _paint(
    figure: "Figure", painter: Painter, ink: str, paper: str, points: int, legend: Any
) -> None:
    from matplotlib import rc_context

    inked = ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"]
    style: Any = {"font.size": points, "axes.titlesize": points + 1, "axes.facecolor": paper}
    figure.set_facecolor(paper)
    with rc_context(style | dict.fromkeys(inked, ink)):
        axes = figure.add_subplot()
        painter(axes)
        for each in (axes, *axes.child_axes):  # ticks are made later, outside this context
            each.tick_params(colors=ink, labelsize=points)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc=legend, frameon=False)


def save_figure(painter: Painter, size: Inches, target: str | BinaryIO, kind: str) -> None:
    """`kind` is "svg", "pdf" or "png"."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(size, layout="constrained")
    _paint(figure, painter, "black", "white", 8, "outside lower center")
    figure.draw_without_rendering()  # the layout of square axes takes two rounds to settle
    with rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3 fonts
        figure.savefig(target, format=kind, dpi=300)


def figure_html(painter: Painter, size: Inches) -> str:
    save_figure(painter, size, buffer := BytesIO(), "svg")
    source = f"data:image/svg+xml;base64,{b64encode(buffer.getvalue()).decode()}"
    return f'<img style="display: inline-block; max-width: 100%" src="{source}">'


class FigureView(QScrollArea):
    """Draws only while it is on show, so a widget that nobody looks at never loads Matplotlib."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self._painter: Painter | None = None
        self._least_height = 0

    def show_figure(self, painter: Painter | None, least_height: int = 0) -> None:
        """A figure with a `least_height` is a list, which scrolls and has its legend on top."""
        self._painter, self._least_height = painter, least_height
        self._redraw()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Show, QEvent.PaletteChange):
            self._redraw()
        return super().event(event)

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
        from matplotlib.figure import Figure

        if self.widget() is None:
            self.setWidget(FigureCanvasQTAgg(Figure(layout="compressed")))
        canvas = self.widget()
        ink, paper = (self.palette().color(role).name() for role in (QPalette.Text, QPalette.Base))
        canvas.figure.clear()
        canvas.figure.set_facecolor(paper)
        canvas.setMinimumHeight(self._least_height)
        if self._painter is not None:
            legend = "outside upper center" if self._least_height else "outside right center"
            _paint(canvas.figure, self._painter, ink, paper, 9, legend)
        canvas.draw_idle()
