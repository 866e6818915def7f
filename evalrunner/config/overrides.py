"""Parses the `key=value` arguments of the command line. Hydra's own grammar rejects many ordinary paths."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from evalrunner.config.yaml_files import KEYWORD_VALUES, parse_scalar, parse_yaml
from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError
from evalrunner.utils.interpolation import escape_interpolations

KEY_ALIASES = {"hydra.run.dir": "out", "hydra.sweep.dir": "out"}
REMOVAL_PATTERN = re.compile(r"~\w")  # Hydra's ~key, as opposed to a path in the home directory
SWEEP_FUNCTION_PATTERN = re.compile(r"(range|choice|glob|sort|shuffle)\(.*\)")
YAML_VALUE_PATTERN = re.compile(r"""\[.*]|\{.*}|'.*'|".*\"""", re.DOTALL)  # a list, a mapping or a quoted string
# A quoted string, which is captured, or a colon that a bracket follows.
COLON_BEFORE_BRACKET_PATTERN = re.compile(r"""('[^']*'|"[^"]*")|:(?=[\[{])""")
# A quoted string, a bracket or a comma. An apostrophe within a word opens no string.
SWEEP_TOKEN_PATTERN = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|[\[\]{}(),]""")


def split_overrides(arguments: Sequence[str]) -> dict[str, str]:
    """Return the unparsed value of each of `arguments` by key.

    Hydra's `+` prefix is dropped except from Hydra's own keys. It is never needed, and must not hide a typo.
    """
    texts = {}
    for argument in arguments:
        key, separator, text = argument.partition("=")
        if not separator and not REMOVAL_PATTERN.match(argument):
            raise UserError(
                f"'{argument}' is not a setting: write key=value. If the shell expanded a * or a brace into "
                "several arguments, put the value in quotes, as in systems.runs='runs/*.json'."
            )
        # An unset shell variable must not select a default, such as the public geocoder.
        if separator and not text:
            raise UserError(f"{argument} has no value. To unset it, write {argument}null.")
        bare_key = key.lstrip("+")
        texts[KEY_ALIASES.get(bare_key, key if is_hydra_key(key) else bare_key)] = text
    return texts


def parse_values(texts: Mapping[str, str]) -> dict[str, Yaml]:
    """Parse the values of `texts`, except those of Hydra's own keys, which Hydra parses."""
    return {key: text if is_hydra_key(key) else _parse_value(key, text) for key, text in texts.items()}


def is_hydra_key(key: str) -> bool:
    """Return whether `key`, with any prefix, is a setting or a group under `hydra`."""
    return key.lstrip("+~").startswith(("hydra.", "hydra/"))


def expand_sweep_values(key: str, text: str, loader: ConfigLoader) -> list[str]:
    """Return the unparsed values that a sweep gives `key`.

    Args:
        key: The key of the override.
        text: Comma-separated values, or a sweep function such as `range(1,4)`.
        loader: Lists a group's options for the function `glob`.
    """
    if SWEEP_FUNCTION_PATTERN.fullmatch(text):
        return _evaluate_sweep_function(key, text, loader)
    if _is_existing_path(text) or is_hydra_key(key):
        return [text]
    return list(dict.fromkeys(_split_at_top_level_commas(text)))


def list_combinations(choices: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """Return the Cartesian product of `choices`: for each job, its value of each key."""
    return [dict(zip(choices, texts, strict=True)) for texts in product(*choices.values())]


def _parse_value(key: str, text: str) -> Yaml:
    """Parse a list, a mapping or a quoted string as YAML. Take an existing path literally."""
    if key != "out" and _is_existing_path(text):
        return escape_interpolations(text)
    if not YAML_VALUE_PATTERN.fullmatch(text):
        return text if text == "~" else parse_scalar(text)  # here ~ is the home directory, not YAML's null
    # Hydra's grammar allows {a:[1,2]}, where YAML needs a space after the colon.
    text = COLON_BEFORE_BRACKET_PATTERN.sub(lambda match: match[1] or ": ", text)
    return _split_unspaced_pairs(parse_yaml(text, f"The value of {key}"))


def _split_unspaced_pairs(value: Yaml) -> Yaml:
    """Read {a:b} as Hydra does, where YAML sees one key without a value. Escape the values that are existing paths."""
    if not isinstance(value, dict):
        return escape_interpolations(value) if isinstance(value, str) and _is_existing_path(value) else value
    mapping = {}
    for key, child in value.items():
        if child is None and ":" in key:
            key, text = key.split(":", 1)
            child = parse_scalar(text)
        mapping[key.removesuffix(":")] = _split_unspaced_pairs(child)
    return mapping


def _evaluate_sweep_function(key: str, text: str, loader: ConfigLoader) -> list[str]:
    try:
        (override,) = OverridesParser.create(loader).parse_overrides([f"{key}={text}"])
        texts = list(override.sweep_string_iterator())
    except HydraException as error:
        raise UserError(f"{key}={text}: {str(error).splitlines()[0]}") from None
    if not texts:
        raise UserError(f"{key}={text} gives no value to sweep over.")
    return texts


def _is_existing_path(text: str) -> bool:
    # Unlike pathlib, os.path does not raise for an unknown ~user.
    return text not in KEYWORD_VALUES and os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def _split_at_top_level_commas(text: str) -> Iterator[str]:
    """Split `text` at the commas that are outside brackets and quotes."""
    depth, start = 0, 0
    for token in SWEEP_TOKEN_PATTERN.finditer(text):
        if token[0] in "[{(":
            depth += 1
        elif token[0] in "]})":
            depth -= 1
        elif token[0] == "," and depth == 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]
