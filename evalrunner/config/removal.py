"""Implements `~key`, which resets a setting to its built-in default, or deletes an entry of a mapping."""

from omegaconf import DictConfig, OmegaConf

from evalrunner.config.loader import Composition
from evalrunner.config.yaml_files import LIST_GROUPS, flatten_sections, get_default_option, to_container
from evalrunner.schema.config import SECTIONS
from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError


def get_option_after_removal(group: str) -> str | None:
    """Return the option that `~group` selects: "none" if the group is optional, and otherwise its default."""
    return "none" if group in ("tracking", "experiment") else get_default_option(group)


def remove_setting(settings: DictConfig, key: str, expected: Yaml, composition: Composition) -> None:
    """Apply the override `~key` or `~key=expected` in place.

    Args:
        settings: The merged settings.
        key: The dotted key, without the tilde.
        expected: The value that the setting must have, as in Hydra, or None for any value.
        composition: Provides the built-in defaults.
    """
    if key == "experiment":  # it has no section, so selecting the option "none" has removed it
        return
    parent_key, _, name = key.rpartition(".")
    parent = OmegaConf.select(settings, parent_key) if parent_key else settings
    if not isinstance(parent, DictConfig) or name not in parent:
        raise UserError(f"~{key}: no YAML file sets {key}, so there is nothing to remove.")
    if expected is not None and (actual := to_container(parent)[name]) != expected:
        raise UserError(f"Cannot remove `{key}`: expected the value {expected!r}, got {actual!r}.")
    del parent[name]
    if key in LIST_GROUPS:
        settings[key] = [] if key == "tests" else get_default_option(key)
    elif key in SECTIONS:
        settings[key] = OmegaConf.merge({}, *(file[key] for file in composition.built_in_files if key in file))
    elif parent_key != "task" or name == "kind":  # the other defaults under `task` come from the task's class
        for file in map(flatten_sections, composition.built_in_files):
            if key in file:
                parent[name] = file[key]
                break
