"""Dataclass fields that declare settings."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, field, fields
from typing import Any

from evalrunner.schema.conditions import Condition

# OmegaConf, which validates the settings, cannot express these two types, and rejects `type` statements.
Input = Any  # a path or several paths; from the Python API, also in-memory data
Yaml = Any  # any YAML value; from the Python API, also an object such as a metric


def setting(
    default: object = MISSING,
    *,
    default_factory: Any = MISSING,
    choices: Sequence[str] = (),
    between: tuple[float, float] | None = None,
    requires: Condition | Sequence[Condition] = (),
) -> Any:
    """Declare a dataclass field whose value is validated when the config is composed.

    None is always valid. If the value is a list, `choices` and `between` apply to each of its entries.

    Args:
        default: The default value. Without one, the setting must be set in YAML or on the command line.
        default_factory: A function that returns the default value, for a list or a dict.
        choices: The valid values.
        between: The lowest and the highest valid value, both inclusive.
        requires: The conditions without which a built-in setting has no effect. The first unmet one is reported.
            A plug-in reports such settings from `Task.unused_settings`.

    Returns:
        A field, as `dataclasses.field` does.

    Example:
        >>> from dataclasses import dataclass
        >>> from evalrunner import plugin
        >>> @dataclass
        ... class Dating(plugin.GoldTask):
        ...     tolerance: int = plugin.setting(10, between=(0, 1000))
        ...     calendar: str = plugin.setting("gregorian", choices=("gregorian", "julian"))
        >>> Dating().tolerance
        10
    """
    metadata = {"choices": choices, "between": between, "requires": _list_conditions(requires)}
    return field(default=default, default_factory=default_factory, metadata=metadata)


def input_file(
    default_factory: Callable[[], object] = lambda: None,
    *,
    main: bool = False,
    requires: Condition | Sequence[Condition] = (),
) -> Any:
    """Declare a dataclass field that names an input file.

    A sweep evaluates a job again if the file has changed. The file is never combined with the task's synthetic data.

    Args:
        default_factory: A function that returns the default value, such as `list`. By default the value is None.
        main: Whether this is the task's main input, as the gold is. A task evaluates its synthetic data set unless a
            main input or `systems.runs` is set.
        requires: As for `setting`.

    Returns:
        A field, as `dataclasses.field` does.

    Example:
        >>> from dataclasses import dataclass
        >>> from evalrunner import plugin
        >>> @dataclass
        ... class Dating(plugin.GoldTask):
        ...     eras: str | None = plugin.input_file()
        >>> Dating().eras is None
        True
    """
    metadata = {"is_input": True, "is_main": main, "requires": _list_conditions(requires)}
    return field(default_factory=default_factory, metadata=metadata)


def get_input_settings(section: Any, only_main: bool = False) -> dict[str, Input]:
    """Return the values of the `input_file` fields of the dataclass `section` by name, or only the main ones."""
    flag = "is_main" if only_main else "is_input"
    return {field.name: getattr(section, field.name) for field in fields(section) if field.metadata.get(flag)}


def _list_conditions(requires: Condition | Sequence[Condition]) -> list[Condition]:
    return [requires] if isinstance(requires, Condition) else list(requires)
