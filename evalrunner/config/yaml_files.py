"""Finds and parses the YAML files of a config directory. Unlike in plain YAML, `NO`, `007` and `1.10` stay strings."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import yaml
from omegaconf import OmegaConf

from evalrunner.schema.config import SECTIONS
from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import get_bundled_directory

MAPPING_GROUPS = (
    "task",
    "systems",
    "geocoder",
    "tracking",
    "experiment",
)  # the groups of conf/ whose files are mappings
LIST_GROUPS = (
    "granularities",
    "metrics",
    "tests",
)  # the groups whose files are lists, which a list can name among its ids
KEYWORD_VALUES = {"null": None, "~": None, "": None, "true": True, "false": False}
KEY_TAG = "!key"


class _StrictLoader(yaml.CSafeLoader):
    """Reads scalars with `parse_scalar` and keys as strings, and rejects a duplicate key, which PyYAML would accept."""

    # Of the implicit types, only the merge key `<<` is kept.
    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        keys = [key_node.value for key_node, _ in node.value]
        for index, (key_node, _) in enumerate(node.value):
            if key_node.value in keys[:index]:
                problem = f"the key '{key_node.value}' is there twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key_node.start_mark)
        self.flatten_mapping(node)
        for key_node, _ in node.value:
            key_node.tag = KEY_TAG
        return super().construct_mapping(node, deep)


def _construct_scalar(_: _StrictLoader, node: yaml.Node) -> Yaml:
    is_quoted = bool(getattr(node, "style", None))
    return node.value if is_quoted else parse_scalar(node.value)


_StrictLoader.add_constructor(KEY_TAG, lambda _, node: str(node.value))
_StrictLoader.add_constructor("tag:yaml.org,2002:str", _construct_scalar)


def parse_scalar(text: str) -> Yaml:
    """Return the value of an unquoted scalar. It is a number only if that number prints as `text`.

    Validation converts any other string whose field is numeric.
    """
    for number_type in (int, float):
        with suppress(ValueError):
            number = number_type(text)
            if repr(number) == text and text[-1].isdigit():  # "nan" and "inf" stay strings
                return number
    return KEYWORD_VALUES.get(text, text)


def parse_yaml(text: str | bytes, source_name: object) -> Yaml:
    """Return the value of the YAML document `text`, or raise a `UserError` that names `source_name`."""
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark is not None
        line_index, lines = error.problem_mark.line, text.splitlines()
        quoted_line = repr(lines[line_index]).removeprefix("b") if line_index < len(lines) else ""
        raise UserError(
            f"{source_name} is not valid YAML: {error.problem}, in line {line_index + 1}: {quoted_line}"
        ) from None
    except yaml.YAMLError:
        raise UserError(f"{source_name} is not valid YAML: expected UTF-8 text without control characters.") from None


def find_yaml_file(directory: Path, name: str) -> Path | None:
    """Return the path of the YAML file `name` in `directory`, or None. The extension of `name` is optional."""
    stem = name.removesuffix(".yaml").removesuffix(".yml")
    file_names = [f"{stem}.yaml", f"{stem}.yml"]
    if name.lower().endswith((".yaml", ".yml")):  # the extension may be in upper case
        file_names.append(name)
    return next((directory / file_name for file_name in file_names if (directory / file_name).is_file()), None)


@cache
def read_base_config() -> dict[str, Yaml]:
    """Return the content of conf/config.yaml, which the caller must not modify."""
    path = get_bundled_directory("conf") / "config.yaml"
    return parse_yaml(path.read_bytes(), path)


def get_default_option(group: str) -> str | None:
    """Return the option of `group` in the defaults list of conf/config.yaml."""
    entries = read_base_config()["defaults"]
    return next(entry[group] for entry in entries if isinstance(entry, dict) and group in entry)


def to_container(value: object, resolve: bool = False) -> Yaml:
    """Convert an OmegaConf node to lists and dicts, with interpolations resolved if `resolve`. Keep any other value."""
    return OmegaConf.to_container(value, resolve=resolve) if OmegaConf.is_config(value) else value


def flatten_sections(settings: Mapping[str, Yaml]) -> dict[str, Yaml]:
    """Return `settings` by dotted key, as in `task.gold` and `seed`. Any deeper mapping is the value of a setting."""
    values: dict[str, Yaml] = {}
    for name, value in settings.items():
        if name in SECTIONS and isinstance(value, dict):
            values |= {f"{name}.{key}": entry for key, entry in value.items()}
        else:
            values[name] = value
    return values
