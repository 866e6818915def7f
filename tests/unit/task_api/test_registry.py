"""Looking up task classes."""

import sys
from pathlib import Path

import pytest

from evalrunner.task_api import registry
from evalrunner.utils.errors import UserError


def test_import_task_class_without_dataclass_decorator_raises(monkeypatch):
    source = "from evalrunner.plugin import Task\nclass Undecorated(Task):\n    weights: UndefinedType = None\n"
    Path("undecorated_task.py").write_text(source)
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(UserError, match="put @dataclass on the class"):
        registry.import_task_class("undecorated_task:Undecorated", "task._target_")


def test_import_task_class_of_other_object_raises():
    with pytest.raises(UserError, match=r"task\._target_: expected a subclass of .*Task, got 'pathlib:Path'"):
        registry.import_task_class("pathlib:Path", "task._target_")


def test_get_stored_task_class_does_not_import_module(monkeypatch):
    Path("untrusted_task.py").touch()
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(UserError, match=r"Add task\._target_=untrusted_task:Task"):
        registry.get_stored_task_class("untrusted_task:Task")
    assert "untrusted_task" not in sys.modules
