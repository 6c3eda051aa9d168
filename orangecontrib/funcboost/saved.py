"""The stored form of models.

A pickle of ours names one function, `restore`, so this module must never move. Every other class
is stored by its bare name, which leaves its module free to move.
"""

from importlib import import_module
from pkgutil import walk_packages
from typing import Any

FORMAT = 1

_classes: dict[str, type] = {}


class Stored:
    """Base of every class of ours that can end up inside a saved model."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith(f"{__package__}."):
            _classes[cls.__name__] = cls

    def __reduce_ex__(self, protocol: Any) -> Any:
        cls = type(self)
        if _classes.get(cls.__name__) is not cls:  # a user's subclass
            return super().__reduce_ex__(protocol)
        layer = cls.__module__.split(".")[2]
        return restore, (layer, cls.__name__, FORMAT), self.__getstate__()

    def __getstate__(self) -> Any:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def restore(layer: str, name: str, version: int) -> Any:
    """An empty instance of a stored class, for pickle to fill."""
    if version > FORMAT:
        raise ValueError("This model was saved by a newer Orange3-FuncBoost. Update the add-on.")
    if name not in _classes:
        package = import_module(f"{__package__}.{layer}")
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return object.__new__(_classes[name])
