"""The registry of stored classes, their versions and their upgrades."""

import pickle

import pytest

from orangecontrib.funcboost import saved
from orangecontrib.funcboost.saved import Stored, renamed


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setattr(saved, "_classes", {})


def define(name, module="first", saved_as="", **members):
    members["__module__"] = f"orangecontrib.funcboost.adapters.{module}"
    return type(name, (Stored,), members, saved_as=saved_as)


def test_a_second_class_of_the_same_name_is_refused():
    define("Ruler")
    with pytest.raises(TypeError, match="already saved as 'Ruler'"):
        define("Ruler", module="second")


def test_an_old_instance_is_upgraded_once_and_a_newer_one_refused():
    old = define("Ruler")()
    old.inches = 2
    stored = pickle.dumps(old)
    saved._classes.clear()
    upgrade = classmethod(lambda cls, state, version: renamed(state, inches="length"))
    new = define("Scale", saved_as="Ruler", VERSION=2, upgrade=upgrade)
    loaded = pickle.loads(stored)
    assert type(loaded) is new and vars(loaded) == {"length": 2}
    loaded.inches = 3
    assert vars(pickle.loads(newer := pickle.dumps(loaded))) == {"length": 2, "inches": 3}
    saved._classes.clear()
    define("Ruler")
    with pytest.raises(ValueError, match="newer"):
        pickle.loads(newer)
