"""Instantiates the objects that settings describe with a nested `_target_`, as in Hydra."""

from collections.abc import Iterator

from hydra.errors import InstantiationException
lazy from hydra.utils import instantiate

from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError
from evalrunner.utils.interpolation import escape_interpolations


def instantiate_targets(settings: Yaml, key: str) -> Yaml:
    """Return `settings` with each mapping that has a `_target_` replaced by its object. `key` names it in errors."""
    if not any(find_targets(settings)):
        return settings
    if isinstance(settings, list):
        return [instantiate_targets(value, key) for value in settings]
    if "_target_" not in settings:
        return {name: instantiate_targets(value, f"{key}.{name}") for name, value in settings.items()}
    try:
        return instantiate({"_convert_": "all", **escape_interpolations(settings)})
    except InstantiationException as error:
        raise UserError(f"{key}: {' '.join(str(error).splitlines()[:2])}") from None


def find_targets(settings: Yaml) -> Iterator[str]:
    """Yield the value of every `_target_` in `settings`, at any depth."""
    if isinstance(settings, dict):
        if "_target_" in settings:
            yield str(settings["_target_"])
        settings = list(settings.values())
    if isinstance(settings, list):
        for value in settings:
            yield from find_targets(value)
