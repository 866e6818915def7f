"""Turns the arguments of a command into a composer and overrides."""

from argparse import Namespace
from collections.abc import Sequence

from evalrunner.config import overrides
from evalrunner.config.composer import Composer, Overrides
from evalrunner.utils.errors import UserError


def create_composer(arguments: Namespace) -> Composer:
    """Return a composer for the options --config-dir and --config-name of `arguments`."""
    return Composer(arguments.config_dir, arguments.config_name)


def parse_overrides(words: Sequence[str]) -> Overrides:
    """Return the values of `words`, which have the form `key=value`, by key."""
    return overrides.parse_values(overrides.split_overrides(words))


def split_target(words: Sequence[str], description: str) -> tuple[str, Sequence[str]]:
    """Return the first of `words`, which names stored results, and the rest. `description` is for the error."""
    if not words:
        raise UserError(f"Missing argument: expected {description}.")
    return words[0], words[1:]


def check_override_sections(values: Overrides, sections: Sequence[str], extra_keys: Sequence[str] = ()) -> None:
    """Raise UserError unless each key of `values` is in one of the config's `sections` or among `extra_keys`.

    Compose `values` first, so that a misspelled key is reported as such.
    """
    for key in values:
        if key.lstrip("~").partition(".")[0] not in sections and key not in extra_keys:
            raise UserError(f"{key} would need a new evaluation. This command accepts only {', '.join(sections)}.")
