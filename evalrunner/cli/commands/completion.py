"""`evalrunner completion`: tab completion of commands, keys and values for bash, which completes paths itself."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from itertools import pairwise

from evalrunner.cli.commands import NAMED_COMMANDS
from evalrunner.config.composer import Composer, list_setting_keys
from evalrunner.config.validation import get_field_types
from evalrunner.config.yaml_files import LIST_GROUPS, MAPPING_GROUPS
from evalrunner.schema.config import SharedConfig
from evalrunner.task_api import registry
lazy from evalrunner.data.places import DEFAULT_GRANULARITIES

BASH_SCRIPT = """\
_evalrunner() {
  local IFS=$'\\n'
  COMPREPLY=($(COMP_LINE="$COMP_LINE" COMP_POINT="$COMP_POINT" evalrunner completion 2>/dev/null))
}
complete -o nospace -o default -F _evalrunner evalrunner"""


def run_command(arguments: Namespace) -> int:
    """Print `BASH_SCRIPT` or, if that script is the caller, the completions at the cursor."""
    line = os.environ.get("COMP_LINE")
    if line is None:
        print(BASH_SCRIPT)
    else:
        cursor_position = int(os.environ.get("COMP_POINT", len(line)))
        print(*list_completions(line[:cursor_position]), sep="\n")
    return 0


def list_completions(line: str) -> list[str]:
    """Return the completions of the last word of `line`, or of its part after `=`, where bash splits words."""
    *previous_words, word = line.split(" ")
    key, equals_sign, value_prefix = word.partition("=")
    if equals_sign:
        return [f"{value} " for value in _list_values(key, previous_words) if value.startswith(value_prefix)]
    completions = [f"{name}=" for name in list_setting_keys() if name not in ("report", "stats")]
    if len(previous_words) == 1:
        completions += [f"{command} " for command in NAMED_COMMANDS]
    return [completion for completion in completions if completion.startswith(word)]


def _list_values(key: str, previous_words: Sequence[str]) -> list[str]:
    """Return the values of `key`, including the options in each config directory that `previous_words` name."""
    config_directories = [word for flag, word in pairwise(previous_words) if flag in ("-cd", "--config-dir")]
    options = Composer(config_directories).groups.list_options(key) if key in (*MAPPING_GROUPS, *LIST_GROUPS) else []
    return list(dict.fromkeys([*options, *_list_declared_choices(key)]))


def _list_declared_choices(key: str) -> Sequence[str]:
    if key == "task.kind":
        return [*registry.BUILT_IN_TASKS, *registry.find_installed_tasks()]
    if key == "granularities":
        return DEFAULT_GRANULARITIES
    section, _, name = key.partition(".")
    schemas = (
        map(registry.get_task_class, registry.BUILT_IN_TASKS)
        if section == "task"
        else [get_field_types(SharedConfig).get(section)]
    )
    matches = (field for schema in schemas if is_dataclass(schema) for field in fields(schema) if field.name == name)
    return next((field.metadata.get("choices", ()) for field in matches), ())
