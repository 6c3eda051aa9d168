"""The stored form of models.

A pickle of ours names one function, `restore`, so this module must never move. Every other class
is stored by a bare name and a version, which leaves its module free to move.
"""

from importlib import import_module
from pkgutil import walk_packages
from typing import Any, ClassVar

type State = dict[str, Any]

_SAVED_VERSION = "_saved_version"  # on an instance, between `restore` and `__setstate__`
_classes: dict[str, type["Stored"]] = {}


class Stored:
    """Base of every class of ours that can end up inside a saved model.

    `VERSION` is the format in which the class's fields last changed. A class that changes them
    raises it and extends `upgrade`. A renamed class keeps its old name with `saved_as="Old"`.
    """

    VERSION: ClassVar[int] = 1
    _saved_as: ClassVar[str] = ""

    def __init_subclass__(cls, saved_as: str = "", **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not cls.__module__.startswith(f"{__package__}."):
            return
        cls._saved_as = saved_as or cls.__name__
        other = _classes.get(cls._saved_as, cls)
        if (other.__module__, other.__qualname__) != (cls.__module__, cls.__qualname__):
            raise TypeError(f"{other} is already saved as '{cls._saved_as}'.")
        _classes[cls._saved_as] = cls

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        """Today's fields from those of an older `version`. Overrides call their base's too."""
        return state

    def __reduce_ex__(self, protocol: Any) -> Any:
        cls = type(self)
        if _classes.get(cls._saved_as) is not cls:  # a user's subclass
            return super().__reduce_ex__(protocol)
        layer = cls.__module__.split(".")[2]
        return restore, (layer, cls._saved_as, cls.VERSION), self.__getstate__()

    def __getstate__(self) -> State:
        return dict(vars(self))

    def __setstate__(self, state: State) -> None:
        version = vars(self).pop(_SAVED_VERSION, self.VERSION)
        vars(self).update(self.upgrade(dict(state), version) if version < self.VERSION else state)


def restore(layer: str, name: str, version: int) -> Any:
    """An empty instance of a stored class, for pickle to fill."""
    if name not in _classes:
        package = import_module(f"{__package__}.{layer}")
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    if name not in _classes or version > _classes[name].VERSION:
        raise ValueError("This model was saved by a newer Orange3-FuncBoost. Update the add-on.")
    instance = object.__new__(_classes[name])
    vars(instance)[_SAVED_VERSION] = version
    return instance


def renamed(state: State, **new_names: str) -> State:
    """For an upgrade: `renamed(state, old="new")`."""
    return {new_names.get(name, name): value for name, value in state.items()}
