"""Test how files of spans are read, matched and validated."""

from pathlib import Path

import pytest

from evalrunner import UserError
from tests.support import get_score
from tests.support.toponyms import (
    GOLD,
    NO_SPAN,
    PARIS_FRANCE,
    PARIS_TEXAS,
    ROME,
    build_span_table,
    evaluate_spans,
    get_span_counts,
)

# The format of Gritta et al., with one line per document.
DOCUMENT_LINES = (
    "Zürich,,Zürich,,47.37,,8.54,,0,,6,,extra||Rome, IT,,Rome,,41.89,,12.48,,9,,13||\n\nx,,Bern,,46.9,,7.4,,3,,7||\n"
)
GOLD_WITHOUT_TEXTS = build_span_table(GOLD).drop(columns="text")


def write_file(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize(("rule", "correct_count"), [("exact", 1), ("near", 2), ("text", 3)])
def test_match_setting_selects_rule(rule, correct_count):
    run = [GOLD[0], ("a", 42, 46, "Rome", *ROME), ("b", 90, 95, "Paris", *PARIS_TEXAS)]
    results = evaluate_spans(GOLD, run, {"task.match": rule})
    assert get_span_counts(results) == [[correct_count, 3 - correct_count, 3 - correct_count]]


def test_matching_prefers_exact_offsets_and_counts_duplicate_as_spurious():
    gold = [("a", 0, 5, "Paris", *PARIS_FRANCE), ("a", 7, 12, "Paris", *PARIS_FRANCE)]
    results = evaluate_spans(gold, [("a", 7, 12, "Paris", *PARIS_TEXAS), gold[0], gold[0]])
    assert get_span_counts(results) == [[2, 1, 0]]
    assert get_score(results, "distance", "run", "acc_161km") == 0.5
    assert any("found 1 duplicate span" in note for note in results.about.notes)


def test_gold_without_texts_selects_exact_rule():
    results = evaluate_spans(GOLD_WITHOUT_TEXTS, GOLD_WITHOUT_TEXTS[:2])
    assert get_span_counts(results) == [[2, 0, 1]]
    assert "match exact" in results.about.signature


def test_run_with_inclusive_end_offsets_adds_note():
    run = [(document, start, end - 1, *other_cells) for document, start, end, *other_cells in GOLD]
    notes = evaluate_spans(GOLD, run, {"task.match": "exact"}).about.notes
    assert any("only 0 of 3 predicted spans match" in note for note in notes)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        pytest.param(DOCUMENT_LINES, "utf-8-sig", id="byte_order_mark"),
        pytest.param(DOCUMENT_LINES.replace("\n", "\r\n"), "utf-16", id="crlf"),
        pytest.param(DOCUMENT_LINES + "\n\n", "cp1252", id="trailing_blank_lines"),
        pytest.param(DOCUMENT_LINES[:-3], "utf-8", id="no_final_separator"),
    ],
)
def test_line_format_accepts_encodings_and_line_endings(text, encoding):
    results = evaluate_spans(write_file("gold.txt", DOCUMENT_LINES), write_file("run.txt", text, encoding))
    assert get_span_counts(results) == [[3, 0, 0]]
    assert get_score(results, "distance", "run", "mean_km") == 0
    assert set(results.about.inputs) == {"gold.txt", "run.txt"}


def test_line_format_numbers_documents_from_zero():
    run = [(1, 0, 4, "Nice", *ROME), (2, 3, 7, "Bern", 46.9, 7.4)]
    assert get_span_counts(evaluate_spans(write_file("gold.txt", DOCUMENT_LINES), run)) == [[1, 1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(
            DOCUMENT_LINES.replace("\n\n", "\n"),
            "expected .* gold's 3 documents.* found 2 lines.* A document with no toponym needs an empty line",
            id="omitted_line",
        ),
        pytest.param("\n" + DOCUMENT_LINES, "expected .* found 4 lines", id="extra_line"),
        pytest.param(
            DOCUMENT_LINES + "x,,Bern,,46.9||", "line 4: expected .*, found 'x,,Bern,,46.9'", id="truncated_span"
        ),
    ],
)
def test_line_format_with_invalid_lines_raises(text, message):
    with pytest.raises(UserError, match=f"run.txt: {message}"):
        evaluate_spans(write_file("gold.txt", DOCUMENT_LINES), write_file("run.txt", text))


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ([("z", *GOLD[0][1:])], "document 'z' is not in the gold"),
        ([(None, *GOLD[0][1:])], "has no document"),
        ([("a", 5, 0, "Paris", *PARIS_FRANCE)], "document 'a' has a span from '5' to '0'"),
        ([("a", 5, None, "Paris", *PARIS_FRANCE)], "document 'a' has a span from '5' to ''"),
        ([("a", 0.5, 5, "Paris", *PARIS_FRANCE)], "integers"),
        ([("a", None, None, "Paris", *PARIS_FRANCE)], "'Paris' has no start and end"),
        ([(*span, lon, lat) for *span, lat, lon in GOLD], "look swapped"),
        (GOLD_WITHOUT_TEXTS, "<run>: some spans have no text.*task.match=exact"),
        (build_span_table(GOLD).drop(columns=["lat", "lon"]), "no column for 'lat' and 'lon'"),
    ],
)
def test_invalid_run_raises(run, message):
    with pytest.raises(UserError, match=message):
        evaluate_spans(GOLD, run)


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ([*GOLD, GOLD[0]], "from 0 to 5 of document 'a' occurs twice"),
        ([("a", 0, 5, "Paris", 95, 2)], "off the globe"),
        ([("a", *NO_SPAN)], "found no span"),
        (build_span_table(GOLD).assign(text="The whole of an article"), "most texts do not match their offsets"),
    ],
)
def test_invalid_gold_raises(gold, message):
    with pytest.raises(UserError, match=message):
        evaluate_spans(gold, GOLD[:1])


def test_near_rule_without_gold_texts_raises():
    with pytest.raises(UserError, match="lacks the text"):
        evaluate_spans(GOLD_WITHOUT_TEXTS, GOLD, {"task.match": "near"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task.match_by_system": {"rum": "text"}}, "Did you mean 'run'"),
        ({"task.match_by_system": {"run": "loose"}}, "Unknown rule"),
        ({"stats.cluster_by": "none"}, "stats.cluster_by=none"),
        ({"geocoder": "labels", "granularities": ["city"]}, "placed by their coordinates"),
        ({"metrics": ["f1"], "task.missing": "worst"}, "task.missing has no effect"),
        ({"report.formats": ["items"], "out": "out"}, "items"),
    ],
)
def test_invalid_setting_raises(settings, message):
    with pytest.raises(UserError, match=message):
        evaluate_spans(GOLD, GOLD, settings)
