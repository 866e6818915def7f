"""Read the gold's spans and points, and match each run's spans to them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from evalrunner.data.items import Clusters
from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.cells import TEXT, format_count, quote_cell
from evalrunner.inputs.column_names import NameKind
from evalrunner.inputs.coordinates.parsing import get_point_columns, parse_points
from evalrunner.inputs.coordinates.points import Points
from evalrunner.inputs.coordinates.validation import read_gold_points
from evalrunner.inputs.inference.location_columns import (
    LocationComparer,
    complete_explicit_point,
    infer_gold_point_columns,
    list_point_candidates,
)
from evalrunner.inputs.inference.selection import assign_candidate, select_candidate
from evalrunner.inputs.input_log import InputLog, RankingCaveat
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.sampling_units import read_gold_units
from evalrunner.inputs.readers.base import DatasetReader, GoldRequest, InputFile
from evalrunner.inputs.readers.point_run import read_predicted_points
from evalrunner.inputs.table import InputTable
from evalrunner.tasks.toponyms.config import ToponymsConfig
from evalrunner.tasks.toponyms.matching import Span, match_spans
from evalrunner.tasks.toponyms.span_parsing import (
    SPAN_COLUMN_NAMES,
    build_span_schema,
    has_inconsistent_lengths,
    parse_spans,
)
from evalrunner.utils.arrays import ABSENT, Bools, Coded, Ints
from evalrunner.utils.errors import UserError

MIN_MATCHED_PROPORTION = 0.1  # of a run's spans; fewer matches suggest that it counts offsets differently
EMPTY_POINTS_HINT = " Their cells can be empty."


@dataclass(frozen=True)
class GoldSpans:
    """The content of the gold.

    Args:
        spans: The spans, sorted by document and offset.
        has_texts: Whether the file has a column for the spans' texts.
        points: The point of each span.
        items: The documents.
        span_documents: The index in `items` of each span's document.
        slices: Each document's value of each slice.
        clusters: Each document's cluster, if a column names them.
    """

    spans: Sequence[Span]
    has_texts: bool
    points: Points
    items: Items
    span_documents: Ints
    slices: Mapping[str, Coded]
    clusters: Clusters | None


@dataclass(frozen=True)
class MatchedRun:
    """A run whose spans are matched to the gold's.

    Args:
        rule: The matching rule.
        is_matched: Whether each gold span has a match.
        points: The predicted point of each gold span.
        spurious_counts: The number of predicted spans without a match in each document.
    """

    rule: str
    is_matched: Bools
    points: Points
    spurious_counts: Ints


class SpanReader(DatasetReader[GoldSpans, MatchedRun]):
    """Reads the files of a toponym task.

    Args:
        task: The settings, which select the matching rules.
        input_log: The log of the whole evaluation. Unlike a run's log, it has the system of each replicate.
    """

    gold_roles = run_roles = ("document", *SPAN_COLUMN_NAMES, "lat", "lon", "point")

    def __init__(self, task: ToponymsConfig, input_log: InputLog) -> None:
        self.task = task
        self.input_log = input_log

    def get_default_rule(self, gold: GoldSpans) -> str:
        """Return the matching rule that `task.match` selects for `gold`."""
        if self.task.match != "auto":
            return self.task.match
        return "near" if gold.has_texts else "exact"

    def get_system(self, run_name: str) -> str:
        """Return the system that the run `run_name` belongs to."""
        return self.input_log.replicates.get(run_name, run_name)

    def read_gold(self, file: InputFile, request: GoldRequest, input_log: InputLog) -> GoldSpans:
        """Read the gold's spans and points, and its documents' slices and clusters."""
        with open_table(file.source, request.extend_schema(build_span_schema(file, is_run=False)), input_log) as table:
            spans, span_rows = parse_spans(table)
            _check_gold_spans(spans)
            span_items = Items(pa.array([f"{span.document}:{span.start}-{span.end}" for span in spans], TEXT))
            points = _read_gold_points(Alignment(table, span_items, span_rows, np.arange(len(spans))))

            document_column = cells.encode_column(table.get_cells("document"))
            documents = Items(pa.array(document_column.names, TEXT))
            document_rows = np.flatnonzero(document_column.codes >= 0)
            alignment = Alignment(table, documents, document_rows, document_column.codes[document_rows])
            _check_constant_within_documents(alignment)
            table.example = points.describe_item(0)
            gold = GoldSpans(
                spans=spans,
                has_texts="text" in table.roles,
                points=points,
                items=documents,
                span_documents=document_column.codes[span_rows],
                slices=request.read_slices(alignment),
                clusters=read_gold_units(alignment, is_inferred=False),
            )
        _check_gold_texts(spans, {self.get_default_rule(gold), *self.task.match_by_system.values()})
        return gold

    def read_run(self, file: InputFile, gold: GoldSpans, input_log: InputLog) -> MatchedRun:
        """Read a run's spans, match them to those of `gold`, and read the points of the matches."""
        rule = self.task.match_by_system.get(self.get_system(input_log.run_name), self.get_default_rule(gold))
        with open_table(file.source, build_span_schema(file, is_run=True), input_log) as table:
            # The scorer of Gritta et al. matches equal texts in their order on the line, which affects the scores.
            spans, span_rows = parse_spans(table, keep_order=rule == "text" and table.raw.has_line_per_document)
            _check_run_texts(table, spans, rule)
            span_documents = _find_documents(table, spans, gold)

            matches = match_spans(gold.spans, spans, rule)
            _note_unmatched_spans(table, spans, len(matches))
            run_indices, gold_indices = np.array(list(matches), np.intp), np.array(list(matches.values()), np.intp)
            is_matched = np.isin(np.arange(len(gold.spans)), gold_indices)
            spurious_counts = np.bincount(np.delete(span_documents, run_indices), minlength=len(gold.items))

            alignment = Alignment(table, gold.points.items, span_rows[run_indices], gold_indices)
            points = _read_run_points(alignment, gold.points, is_matched)
            if input_log.is_check and (item := alignment.find_example_item(is_matched)) is not None:
                table.example = points.describe_item(item)
            return MatchedRun(rule, is_matched, points, spurious_counts)


def _check_gold_spans(sorted_spans: Sequence[Span]) -> None:
    if not sorted_spans:
        raise UserError("expected a row with a start and an end, but found no span.")
    for previous, span in pairwise(sorted_spans):
        if (previous.document, previous.start, previous.end) == (span.document, span.start, span.end):
            raise UserError(
                f"the span from {span.start} to {span.end} of document {quote_cell(span.document)} occurs twice. "
                "Remove the duplicate."
            )


def _check_gold_texts(spans: Sequence[Span], rules: Collection[str]) -> None:
    """Raise `UserError` if any of `rules` needs texts that the gold's `spans` do not have."""
    if any(rule != "exact" for rule in rules) and not all(span.text for span in spans):
        raise UserError(
            "task.gold lacks the text of some spans, which the matching rule compares. "
            "Add the texts, name their column with task.columns.text, or set task.match=exact."
        )
    if "near" in rules and has_inconsistent_lengths(spans):
        raise UserError(
            "task.gold: the lengths of most texts do not match their offsets. The rule 'near' needs each span's own "
            "text, and offsets in characters. Name the column with task.columns.text, or set task.match=exact."
        )


def _check_run_texts(table: InputTable, spans: Sequence[Span], rule: str) -> None:
    """Raise `UserError` if `rule` needs texts that a run's `spans` do not have."""
    if rule != "exact" and not all(span.text for span in spans):
        raise UserError(
            f"some spans have no text, which the rule '{rule}' compares. "
            "Add the texts, name their column with systems.columns.text, or set task.match=exact."
        )
    if rule == "near" and not table.is_explicit("text") and has_inconsistent_lengths(spans):
        raise UserError(
            f"the lengths of most texts in {table.format_columns([table.roles['text']])} do not match their offsets. "
            "Name the column of the spans' own texts with systems.columns.text, or set task.match=exact."
        )


def _check_constant_within_documents(alignment: Alignment) -> None:
    """Raise `UserError` if a column of slices or clusters varies within a document. `alignment` is by document."""
    for role, column in alignment.table.roles.items():
        is_slice_or_cluster = "." in role
        if not is_slice_or_cluster:
            continue
        codes = cells.encode_column(alignment.get_column(column)).codes
        document_value_pairs = set(zip(alignment.row_items.tolist(), codes.tolist(), strict=True))
        if len(document_value_pairs) > len(alignment.items):
            raise UserError(
                f"the column {quote_cell(alignment.table.get_name(column))} varies within a document. Slices and "
                "clusters must consist of whole documents, because a spurious span belongs to no gold span."
            )


def _find_documents(table: InputTable, spans: Sequence[Span], gold: GoldSpans) -> Ints:
    """Return the index in `gold.items` of each span's document, and note the documents that `table` omits."""
    span_documents = gold.items.find_keys(pa.array([span.document for span in spans], TEXT))
    has_unknown_document = (span_documents == ABSENT).any()
    listed_documents = set(cells.clean_text(table.get_cells("document")).to_pylist())
    omitted_documents = {span.document for span in gold.spans} - listed_documents
    if table.raw.has_line_per_document and (omitted_documents or has_unknown_document):
        line_count = int(table.get_cells("document")[-1].as_py()) + 1
        raise UserError(
            f"expected one line for each of the gold's {len(gold.items):,} documents, numbered from 0, but found "
            f"{format_count(line_count, 'line')}, for the documents 0 to {line_count - 1}. "
            "A document with no toponym needs an empty line."
        )
    if has_unknown_document:
        # Ignoring such spans would inflate the precision if the gold only omits the documents that have no toponym.
        document = spans[int(span_documents.argmin())].document
        raise UserError(
            f"document {quote_cell(document)} is not in the gold. If it has no toponym, add a row without a start and "
            "an end to the gold. If it should not be scored, remove its rows from this file."
        )
    if omitted_documents:
        omitted_count = format_count(len(omitted_documents), "document")
        table.add_note(f"found no row for {omitted_count}, whose toponyms count as missed.")
    return span_documents


def _note_unmatched_spans(table: InputTable, spans: Sequence[Span], match_count: int) -> None:
    """Add a note if very few of a run's `spans` match, and another if any are duplicates."""
    if match_count < MIN_MATCHED_PROPORTION * len(spans):
        text = (
            f"only {match_count:,} of {len(spans):,} predicted spans match. "
            "Check that the run and the gold count offsets in the same way."
        )
        table.add_note(RankingCaveat(text))
    if duplicate_count := len(spans) - len(set(spans)):
        table.add_note(
            f"found {format_count(duplicate_count, 'duplicate span')}. "
            "A gold span matches one copy, and the others are spurious."
        )


def _read_gold_points(alignment: Alignment) -> Points:
    """Return the point of each span. A toponym that is in no gazetteer can have none."""
    table = alignment.table
    if not infer_gold_point_columns(table):
        raise table.build_missing_column_error("lat", "lon", hint=EMPTY_POINTS_HINT)
    parsed = parse_points(alignment, get_point_columns(table))
    is_filled = parsed.is_unparsable | ~(np.isnan(parsed.lat) & np.isnan(parsed.lon))
    lat, lon = np.full((2, len(alignment)), np.nan)
    if is_filled.any():
        lat[is_filled], lon[is_filled] = read_gold_points(alignment.select_rows(is_filled))
    return Points.from_coordinates(alignment.items, lat, lon)


def _read_run_points(alignment: Alignment, gold: Points, is_matched: Bools) -> Points:
    """Return the points of the matched spans in `alignment`. Those of spurious spans are not read."""
    lat, lon = np.full((2, len(gold.items)), np.nan)
    if len(alignment) and len(gold.distinct):
        _assign_point_columns(alignment, gold)
        is_scored, items = is_matched & (gold.index != ABSENT), alignment.row_items
        lat[items], lon[items] = read_predicted_points(alignment, gold, "its matched spans", is_scored)
    return Points.from_coordinates(gold.items, lat, lon)


def _assign_point_columns(alignment: Alignment, gold: Points) -> None:
    """Select the columns of a run's points, unless the settings name them."""
    table = alignment.table
    if complete_explicit_point(table):
        return
    candidates = [candidate for candidate in list_point_candidates(table) if candidate.name_kind > NameKind.METADATA]
    if not candidates:
        raise table.build_missing_column_error("lat", "lon", hint=EMPTY_POINTS_HINT)
    selected = select_candidate(alignment, candidates, LocationComparer(alignment, gold, None))
    assign_candidate(table, selected, candidates)
