"""`parse_yaml` converts a scalar only if nothing is lost."""

import pytest

from evalrunner import UserError
from evalrunner.config.yaml_files import parse_yaml


@pytest.mark.parametrize("text", ["NO", "007", "1.10", "nan", "2019-01-01"])
def test_parse_yaml_keeps_lossy_scalar_as_string(text):
    assert parse_yaml(f"key: {text}", "test") == {"key": text}


def test_parse_yaml_converts_numbers_and_keywords():
    assert parse_yaml("[7, 1.5, true, null]", "test") == [7, 1.5, True, None]


def test_parse_yaml_keeps_keys_and_quoted_scalars_as_strings():
    assert parse_yaml("{1: '2', true: 'null'}", "test") == {"1": "2", "true": "null"}


def test_parse_yaml_invalid_encoding_raises():
    with pytest.raises(UserError, match=r"custom\.yaml is not valid YAML: expected UTF-8"):
        parse_yaml("title: Amigó\n".encode("latin-1"), "custom.yaml")
