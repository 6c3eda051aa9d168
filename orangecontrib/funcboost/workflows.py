"""Open a saved workflow without Canvas and let it run to its end."""

import copyreg
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

from AnyQt.QtCore import QEvent, QEventLoop, QSettings, Qt, QTimer
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, TimeVariable
from orangecanvas.registry import WidgetRegistry
from orangecanvas.registry.description import CategoryDescription, WidgetSpecificationError
from orangecanvas.scheme import readwrite
from orangecanvas.scheme.node import UserMessage
from orangewidget.settings import set_widget_settings_dir_components

POLL_MS = 20
QUIET_POLLS = 8  # some widgets start their work from a short timer


@cache
def application() -> QApplication:
    _blank_defaults()
    if QApplication.instance() is None:
        QApplication.setAttribute(Qt.AA_ShareOpenGLContexts)  # lets widgets import WebEngine later
    return QApplication.instance() or QApplication(["funcboost", "-platform", "offscreen"])


@cache
def _blank_defaults() -> TemporaryDirectory:
    """Widgets take their last settings as defaults. A run neither reads nor changes the user's."""
    folder = TemporaryDirectory()
    set_widget_settings_dir_components(folder.name, "")
    # Recent files are kept apart from those, and an empty Load Model would open the last of them.
    QSettings.setDefaultFormat(QSettings.IniFormat)
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, folder.name)
    return folder


@cache
def widget_registry() -> WidgetRegistry:
    """Every widget that Canvas would list."""
    application()
    registry = WidgetRegistry()
    Config.widget_discovery(registry).run(Config.widgets_entry_points())
    return registry


def _registry_for(path: Path) -> WidgetRegistry:
    """Only the widgets that the file names, as importing all of Orange's takes seconds."""
    names = {node.get("qualified_name", "") for node in ElementTree.parse(path).iter("node")}
    packages = tuple(f"{entry.module}." for entry in Config.widgets_entry_points())
    registry = WidgetRegistry()
    registry.register_category(CategoryDescription("Used"))
    discovery = Config.widget_discovery(registry)
    for name in names:
        if name.startswith(packages):
            with suppress(ImportError, WidgetSpecificationError):
                description = discovery.widget_description(name.rpartition(".")[0])
                description.category = "Used"
                registry.register_widget(description)
    # The rest may have been renamed since the file was saved.
    return registry if all(map(registry.has_widget, names)) else widget_registry()


def _pickle_policy(trust: bool) -> dict[str, Any]:
    """As in Canvas, settings may hold only the types that their widgets declare."""
    policies = getattr(readwrite, "PickleFallback", None)  # older versions restrict nothing
    if policies is None:
        return {}
    for kind in ContinuousVariable, DiscreteVariable, StringVariable, TimeVariable:
        readwrite.RestrictedUnpickler.register_pickle_safe(kind)  # File stores them, undeclared
    # Confusion Matrix stores a list through this. It builds only the types that are allowed.
    readwrite.RestrictedUnpickler.register_pickle_safe(copyreg._reconstructor)  # type: ignore[attr-defined]
    return {"pickle_fallback": policies.UNRESTRICTED if trust else policies.RESTRICTED}


class Workflow:
    """A running workflow. `outputs[widget]` has the last value sent on each output, by name."""

    def __init__(self, scheme: Any):
        self.scheme = scheme
        self.outputs: dict[Any, dict[str, Any]] = {}
        self.crashes: list[str] = []
        send = self.scheme.signal_manager.send

        def record(widget: Any, output: str, value: Any, *args: Any) -> None:
            self.outputs.setdefault(widget, {})[output] = value
            send(widget, output, value, *args)

        self.scheme.signal_manager.send = record

    def load(self, path: Path, trust: bool) -> None:
        self.scheme.set_runtime_env("basedir", str(path.absolute().parent))
        self.scheme.signal_manager.pause()
        with path.open("rb") as file:
            try:
                registry = _registry_for(path)
                self.scheme.load_from(
                    file, registry, error_handler=self._cannot_load, **_pickle_policy(trust)
                )
            except (ElementTree.ParseError, KeyError, TypeError, AttributeError) as error:
                raise ValueError(f"{path.name} is not an Orange workflow: {error}") from error
        for node in self.scheme.nodes:
            self.scheme.widget_for_node(node)
        self.scheme.signal_manager.resume()

    def _cannot_load(self, error: Exception) -> None:
        if "Pickle" in type(error).__name__ or isinstance(error, UnpicklingError):
            reason = "Some settings hold objects that could run code. If you trust it, add --trust."
        else:
            reason = f"Is an add-on missing? {error!r}"
        self.crashes.append(f"Part of the workflow cannot be loaded. {reason}")

    @property
    def widgets(self) -> list[Any]:
        return [self.scheme.widget_for_node(node) for node in self.scheme.nodes]

    def widget(self, title: str) -> Any:
        return next(widget for widget in self.widgets if widget.captionTitle == title)

    def wait(self) -> None:
        """Process events until no widget has work left."""
        signals, loop, quiet = self.scheme.signal_manager, QEventLoop(), 0
        while quiet < QUIET_POLLS:
            QTimer.singleShot(POLL_MS, loop.quit)
            loop.exec()
            working = signals.active_nodes() or signals.blocking_nodes()
            waiting = signals.has_pending() or signals.invalidated_nodes()
            # A widget that crashed may stay marked as busy for ever.
            quiet = 0 if (working or waiting) and not self.crashes else quiet + 1

    def errors(self) -> list[str]:
        return self.crashes + self._messages(UserMessage.Error)

    def warnings(self) -> list[str]:
        return self._messages(UserMessage.Warning)

    def _messages(self, severity: int) -> list[str]:
        return [
            f"{node.title}: {text}"
            for node in self.scheme.nodes
            for message in node.state_messages()
            if message.contents and message.severity == severity
            for text in message.contents.split("<br/>")  # Canvas joins a widget's messages so
        ]

    def close(self) -> None:
        self.scheme.clear()
        QApplication.sendEvent(self.scheme, QEvent(QEvent.Close))
        application().processEvents()


@contextmanager
def open_workflow(path: str | Path, trust: bool = False) -> Iterator[Workflow]:
    """The workflow after it has run. An exception inside a widget becomes one of its errors."""
    application()
    workflow, old_hook = Workflow(Config.workflow_constructor()), sys.excepthook
    sys.excepthook = lambda _, error, __: workflow.crashes.append(f"A widget crashed: {error!r}")
    try:
        workflow.load(Path(path), trust)
        workflow.wait()
        yield workflow
    finally:
        workflow.close()
        sys.excepthook = old_hook
