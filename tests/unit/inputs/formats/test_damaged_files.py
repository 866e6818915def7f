"""A damaged file raises only `UserError`, and the fast JSON parser agrees with the general one."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalrunner import UserError
from evalrunner.inputs.formats import uniform_json
from evalrunner.inputs.formats.json_records import parse_json
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.base import GoldRequest
from evalrunner.inputs.readers.label_gold import LabelOptions, read_label_gold
from evalrunner.inputs.readers.point_gold import PointOptions
from evalrunner.inputs.schema import FileSettings
from evalrunner.schema.config import ViewConfig
from tests.support.input_samples import POINT_FILES, REPLAB_FILES, read_run
from tests.support.inputs import build_input_file, read_gold_points


@st.composite
def draw_damaged_file(draw, samples):
    data = draw(st.sampled_from([sample.encode() if isinstance(sample, str) else sample for sample in samples]))
    for _ in range(draw(st.integers(1, 3))):
        offset = draw(st.integers(0, len(data)))
        inserted = draw(
            st.binary(max_size=3)
            | st.sampled_from([b'"', b",", b"\n", b"\t", b"{", b"}", b"[", b":", b"null", b"\\ud800", b"+", b".", b"0"])
        )
        data = data[:offset] + inserted + data[offset + draw(st.sampled_from([0, 1, 5, 10**6])) :]
    return data


@settings(max_examples=300)
@given(draw_damaged_file(POINT_FILES.values()))
def test_read_points_raises_only_user_error_for_damaged_file(data):
    for read in (lambda: read_run(data)[0], lambda: read_gold_points(data)):
        with suppress(UserError):
            assert not (abs(read().lat) > 90).any()


@settings(max_examples=300)
@given(draw_damaged_file(REPLAB_FILES.values()))
def test_read_label_gold_raises_only_user_error_for_damaged_file(data):
    with suppress(UserError):
        gold = read_label_gold(
            build_input_file(data, "gold", "task"),
            LabelOptions({"topics": ViewConfig("clusters")}, True),
            GoldRequest(),
            InputLog(),
        )
        assert len(gold.views["topics"].codes) == len(gold.items) > 0


def get_columns(table):
    return {name: table.get_column(i).to_pylist() for i, name in enumerate(table.column_names)}


UNIFORM = [
    POINT_FILES[name]
    for name in ("listing 1, strings", "listing 1, numbers", "json lines", "json array", "w-nut validation")
]
UNIFORM.append(json.dumps([{"id": f'é"{i}\\', "lat": i, "lon": None} for i in range(5)]))


@pytest.mark.parametrize("chunk", [200, 2**20])
@pytest.mark.parametrize("text", UNIFORM)
def test_parse_uniform_json_accepts_clean_files(text, chunk, monkeypatch):
    monkeypatch.setattr(uniform_json, "CHUNK_SIZE", chunk)
    schema = PointOptions().build_schema(FileSettings())
    assert get_columns(uniform_json.parse_uniform_json(text.encode(), schema)) == get_columns(
        parse_json(text.encode(), schema)
    )


@settings(max_examples=1000)
@given(draw_damaged_file(UNIFORM))
def test_parse_uniform_json_agrees_with_general_parser(data):
    data, schema = data.decode(errors="ignore").encode(), PointOptions().build_schema(FileSettings())
    if fast := uniform_json.parse_uniform_json(data, schema):
        assert get_columns(fast) == get_columns(parse_json(data, schema))
