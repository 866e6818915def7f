"""Resolves the class that the section `task` names, and builds the task from the settings of that class."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass

from evalrunner.config.validation import get_field_types, validate_config
from evalrunner.schema.config import Origin
from evalrunner.schema.fields import Yaml
from evalrunner.task_api import registry
from evalrunner.task_api.task import Task
from evalrunner.utils.errors import UserError, check_known_names


def resolve_task_class(kind: object, target: object) -> tuple[str, type[Task]]:
    """Return the kind's name and the task's class, from the values of `task.kind` and `task._target_`.

    `target` takes precedence, because conf/ always sets a `kind`.
    """
    if target is None:
        return str(kind), registry.get_task_class(str(kind))
    task_class = registry.import_task_class(str(target), "task._target_")
    return f"{task_class.__module__}:{task_class.__qualname__}", task_class


def get_task_defaults(task_class: type[Task]) -> dict[str, Yaml]:
    """Return the defaults of `task_class` that are plain YAML values, to which interpolations can refer."""
    defaults = {}
    for field in fields(task_class):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if isinstance(default, str | int | float | list | dict | None) and not _contains_dataclass(default):
            defaults[field.name] = default
    return defaults


def get_built_in_task_defaults() -> dict[str, Yaml]:
    """Return the union of `get_task_defaults` over the built-in kinds of task."""
    return {
        name: value
        for kind in registry.BUILT_IN_TASKS
        for name, value in get_task_defaults(registry.get_task_class(kind)).items()
    }


def build_task(task_class: type[Task], settings: Mapping[str, Yaml], origins: Mapping[str, Origin]) -> Task:
    """Return the validated task, or raise `UserError`.

    Args:
        task_class: The task's class.
        settings: The section `task`. The settings of other kinds of task are ignored here, because a sweep may have
            a job that uses them.
        origins: The origin of each explicit setting.
    """
    field_values = {name: value for name, value in settings.items() if name in get_field_types(task_class)}
    task = validate_config(task_class, field_values, "task.")
    explicit_keys = {key for key, origin in origins.items() if origin is not Origin.SAVED}
    if task._target_ and "task.kind" in explicit_keys:
        raise UserError("task.kind and task._target_ each name the task's class. Set one of them.")
    if task.sample is not None and task.sample not in task_class.samples:
        if "task.sample" in explicit_keys:
            check_known_names("value of task.sample", [task.sample], task_class.samples)
        task.sample = None  # inherited from the YAML file of another kind of task
    return task


def _contains_dataclass(value: Yaml) -> bool:
    entries = list(value.values()) if isinstance(value, dict) else value
    return isinstance(entries, list) and any(map(is_dataclass, entries))
