"""Read a gold and runs that give each item a set of labels, or a distribution over the labels."""

import gc
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock

import numpy as np

from evalrunner.data.items import Clusters
from evalrunner.inputs import cells
from evalrunner.inputs.alignment.gold_items import build_items
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.alignment.missing_predictions import note_missing_predictions
from evalrunner.inputs.column_names import NameKind, Words, score_id_name, score_text_name
from evalrunner.inputs.inference.candidate import Evidence, build_choice_error
from evalrunner.inputs.inference.id_columns import infer_alignment, infer_gold_ids
from evalrunner.inputs.inference.selection import EQUALS_GOLD_NOTE, assign_candidate, select_candidate
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.labels.class_names import extend_label_set
from evalrunner.inputs.labels.label_set import LabelSet
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.sampling_units import read_gold_units
from evalrunner.inputs.readers.base import DatasetReader, GoldRequest, InputFile
from evalrunner.inputs.schema import FileSettings, Schema
from evalrunner.inputs.table import REPLY_ROLE, InputTable
from evalrunner.inputs.vectors import columns, list_cells
from evalrunner.inputs.vectors.columns import ANNOTATIONS_ROLE, LABEL_ROLE, VectorCandidate
from evalrunner.inputs.vectors.comparer import VectorComparer, is_gold_copy
from evalrunner.inputs.vectors.decoder import DecodedVectors, Decoder, LabelScheme
from evalrunner.inputs.vectors.replies import VectorReplies
from evalrunner.inputs.vectors.row_checks import check_ids_are_not_row_numbers, check_no_blank_lines
from evalrunner.inputs.vectors.source import VectorSource
from evalrunner.utils.arrays import Coded, is_present
from evalrunner.utils.errors import UserError
from evalrunner.utils.memory import release_unused_memory

MAX_PARALLEL_CELL_COUNT = 2**23  # items times labels. Larger runs are read one at a time, to bound memory
MAX_EXAMPLE_LABEL_COUNT = 12


@dataclass(frozen=True)
class VectorGold:
    """The gold's vector for each item, and the labels of its entries."""

    items: Items
    decoded: DecodedVectors
    scheme: LabelScheme
    slices: Mapping[str, Coded]
    clusters: Clusters | None


class VectorReader(DatasetReader[VectorGold, DecodedVectors]):
    """Reads the files of a multi-label or soft-label task.

    Args:
        decoder: Converts cells to vectors.
        declared_labels: The labels in the settings, which can be none.
        separator: What separates the entries of a cell: None to infer it, and "" for nothing.
    """

    keeps_lists = True

    def __init__(self, decoder: Decoder, declared_labels: LabelSet, separator: str | None) -> None:
        self.decoder, self.declared_labels, self.separator = decoder, declared_labels, separator
        self.gold_roles = ("id", "text", *decoder.roles)
        self.run_roles = (*self.gold_roles, REPLY_ROLE)
        self._lock = Lock()

    def read_gold(self, file: InputFile, request: GoldRequest, input_log: InputLog) -> VectorGold:
        with open_table(file.source, request.extend_schema(self._build_schema(file.settings)), input_log) as table:
            groups = self._reserve_groups(table, self.declared_labels)
            infer_gold_ids(table, target_column_count=int(not table.reserved_columns))
            check_no_blank_lines(table)
            rows = build_items(table)
            candidates = self._list_candidates(table, groups)
            source = self._select_gold_source(rows, candidates)
            _assign_columns(table, source.candidate, candidates)
            if LABEL_ROLE in table.roles and (names := table.raw.class_names.get(table.get_role_name(LABEL_ROLE))):
                source = VectorSource(
                    rows, source.candidate, extend_label_set(self.declared_labels, names), self.separator
                )
            scheme = self.decoder.build_scheme(source)
            decoded = self.decoder.decode(source, scheme)
            if (is_missing := np.logical_or.reduce(list(decoded.causes.values()))).any():
                examples = table.format_examples(np.flatnonzero(is_missing), source.describe_cell)
                raise UserError(f"{examples}, which is not a valid gold value. Correct it, or remove the row.")
            _add_notes(rows, decoded, scheme)
            if source.candidate.members and not self.declared_labels:
                table.add_note(f"read the labels {scheme.labels.format_labels()}.")
            if rows.has_repeated_items:  # with a row per annotator, `worker_id` does not describe the item
                table.reserved_columns.update(c for c in table.get_unassigned_columns() if _is_annotator(table, c))
            slices, clusters = request.read_slices(rows), read_gold_units(rows, request.infers_units)
            return VectorGold(rows.items, decoded, scheme, slices, clusters)

    def read_run(self, file: InputFile, gold: VectorGold, input_log: InputLog) -> DecodedVectors:
        if gold.decoded.values.size <= MAX_PARALLEL_CELL_COUNT:
            return self._read_run(file, gold, input_log)
        with self._lock:
            try:
                return self._read_run(file, gold, input_log)
            finally:
                gc.collect()  # the parsed table is part of a reference cycle
                release_unused_memory(force=True)

    def _read_run(self, file: InputFile, gold: VectorGold, input_log: InputLog) -> DecodedVectors:
        labels = gold.scheme.labels
        with open_table(file.source, self._build_schema(file.settings, is_run=True), input_log) as table:
            replies = VectorReplies(table, labels, is_distribution=ANNOTATIONS_ROLE in self.decoder.roles)
            if (reply_column := replies.find_column()) is not None:
                table.reserved_columns.add(reply_column)
            groups = self._reserve_groups(table, labels) if reply_column is None else []
            rows = infer_alignment(
                table,
                gold.items,
                target_column_count=int(not table.reserved_columns),
                is_prediction=lambda cell: any(
                    labels.has_label(p) or p[-1:].isdigit() for p in re.split(r"[][,;|]", cell)
                ),
            )
            check_ids_are_not_row_numbers(rows)
            comparer = VectorComparer(rows, gold.decoded.values, gold.scheme, self.decoder, self.separator)
            if reply_column is None:
                selected = self._select_run_candidate(rows, groups, comparer)
                reply_column = column if replies.has_replies(column := selected.columns.get(LABEL_ROLE)) else None
            if reply_column is not None:
                selected = replies.read_column(rows, reply_column)
            decoded = comparer.decode(selected)
            describe_row = comparer.open_source(selected).describe_cell
            note_missing_predictions(rows, decoded.causes, describe_row, column=table.roles.get(LABEL_ROLE))
            _add_notes(rows, decoded, gold.scheme)
            if decoded.other_counts is None and is_gold_copy(decoded.values, gold.decoded.values):
                table.add_note(EQUALS_GOLD_NOTE)
            decoded.causes = {}
            return decoded

    def _select_run_candidate(
        self, rows: Alignment, groups: Sequence[VectorCandidate], comparer: VectorComparer
    ) -> VectorCandidate:
        """Return the one of `groups` and the other columns of `rows` that has the predictions, and assign its role."""
        table = rows.table
        candidates = [c for c in self._list_candidates(table, groups) if c.name_kind > NameKind.METADATA]
        if len(candidates) > 1:
            candidates = [replace(c, evidence=comparer.assess_candidate(c)) for c in candidates]
            # A column with an unknown name and other values, such as a language, is no candidate.
            plausible = [c for c in candidates if c.evidence is Evidence.VALID or c.name_kind > NameKind.UNKNOWN]
            candidates = plausible or candidates
        if not candidates:
            hint = " A column that is named as the gold's is not a prediction."
            raise table.build_missing_column_error(LABEL_ROLE, hint=hint)
        selected = select_candidate(rows, candidates, comparer)
        _assign_columns(table, selected, candidates)
        return selected

    def _build_schema(self, settings: FileSettings, is_run: bool = False) -> Schema:
        def match_labels(words: Words) -> int:
            return int(columns.classify_vector_name(words) in (NameKind.GOLD, NameKind.NEUTRAL, NameKind.PREDICTION))

        matchers = {LABEL_ROLE: match_labels, ANNOTATIONS_ROLE: lambda words: int(columns.is_annotation_name(words))}
        roles = {"id": score_id_name, "text": score_text_name} | {role: matchers[role] for role in self.decoder.roles}
        roles |= {REPLY_ROLE: lambda words: 0} if is_run else {}  # only a setting gives this role
        return Schema(roles, settings, is_run, keeps_lists=self.keeps_lists)

    def _reserve_groups(self, table: InputTable, labels: LabelSet) -> list[VectorCandidate]:
        """Return the groups of columns in `table`, and keep them and the columns of lists from being taken as ids."""
        if all(map(table.is_explicit, (LABEL_ROLE, ANNOTATIONS_ROLE))):
            section = table.schema.settings.section
            raise UserError(f"{section}.columns names both {LABEL_ROLE} and {ANNOTATIONS_ROLE}. Set one of them.")
        columns.compact_columns(table)
        columns.expand_mapping_cells(table)
        select_members = partial(self.decoder.select_members, table, labels)
        groups = [g for role in self.decoder.roles if (g := columns.find_explicit_group(table, role, select_members))]
        if not table.is_explicit(*self.decoder.roles):
            groups = [group] if not table.schema.is_run and (group := columns.find_annotator_group(table)) else []
            table.reserved_columns.update(column for group in groups for column in group.members.values())
            groups += columns.find_groups(table, labels, select_members)
        table.reserved_columns.update(column for group in groups for column in group.members.values())
        for column in table.get_unassigned_columns():
            values = table.raw.get_column(column)
            is_first_of_unnamed = not table.raw.has_header and column == 0 and len(table.raw.column_names) > 1
            has_commas = is_first_of_unnamed and list_cells.has_character(cells.clean_text(values[:100]), ",")
            if _is_annotator(table, column) or has_commas or list_cells.is_list_column(values):
                table.reserved_columns.add(column)
        return groups

    def _list_candidates(self, table: InputTable, groups: Sequence[VectorCandidate]) -> list[VectorCandidate]:
        """Return the column or group that the settings name, or else `groups` and the other unassigned columns."""
        table.reserved_columns = {column for group in groups for column in group.members.values()}
        if explicit := {role: table.roles[role] for role in self.decoder.roles if role in table.roles}:
            return [VectorCandidate(explicit, NameKind.PREDICTION)]
        candidates = list(groups)
        for column in () if table.is_explicit(*self.decoder.roles) else table.get_unassigned_columns():
            words = table.get_words(column) if table.raw.has_header else ()
            if table.is_enabled(ANNOTATIONS_ROLE) and columns.is_annotation_name(words):
                candidates.append(VectorCandidate({ANNOTATIONS_ROLE: column}, NameKind.NEUTRAL))
            elif not _is_annotator(table, column):
                candidates.append(VectorCandidate({LABEL_ROLE: column}, columns.classify_vector_name(words)))
        return candidates

    def _select_gold_source(self, rows: Alignment, candidates: Sequence[VectorCandidate]) -> VectorSource:
        """Return the one of `candidates` that ranks highest as the gold, or raise `UserError` if several do."""
        table = rows.table
        sources = [VectorSource(rows, candidate, self.declared_labels, self.separator) for candidate in candidates]
        if len(sources) > 1:
            kinds = (NameKind.GOLD, NameKind.NEUTRAL, NameKind.UNKNOWN)
            sources = [s for s in sources if s.candidate.name_kind in kinds and not _is_text(s)] or sources
        if not sources:
            raise table.build_missing_column_error(LABEL_ROLE)
        ranks = [self.decoder.rank_gold_source(source) if len(sources) > 1 else () for source in sources]
        best = [source for source, rank in zip(sources, ranks, strict=True) if rank == max(ranks)]
        if len(best) > 1:
            raise build_choice_error(table, "cannot tell which column holds the labels", [s.candidate for s in best])
        return best[0]


def _is_annotator(table: InputTable, column: int) -> bool:
    """Return whether the name of `column` mentions annotators or annotations, in a task that reads those."""
    words = columns.ANNOTATOR_WORDS | columns.ANNOTATION_WORDS
    return ANNOTATIONS_ROLE in table.schema.roles and not words.isdisjoint(table.get_words(column))


def _is_text(source: VectorSource) -> bool:
    """Return whether `source` is one column in which neither the cells nor their first entries repeat much."""
    if source.candidate.members or list_cells.is_list_column(source.column):
        return False
    preview = cells.clean_text(source.column[: columns.PREVIEW_ROW_COUNT]).to_pylist()
    entries = [entry.strip() for cell in preview for entry in re.split(r"[,;|]", cell) if entry.strip()]
    prose = [entry for entry in entries if " " in entry and re.search(r"[^\W\d]{2}", entry)]
    is_named = source.candidate.name_kind is not NameKind.UNKNOWN
    return not is_named and 2 * len(prose) > len(entries) and 4 * len(set(entries)) > 3 * len(entries)


def _assign_columns(table: InputTable, selected: VectorCandidate, candidates: Sequence[VectorCandidate]) -> None:
    assign_candidate(table, selected, candidates)
    table.reserved_columns = set(selected.members.values())


def _add_notes(rows: Alignment, decoded: DecodedVectors, scheme: LabelScheme) -> None:
    """Add the notes of `decoded` to the table of `rows` and, in a check, one parsed row."""
    for note in decoded.notes:
        rows.table.add_note(note)
    if rows.table.input_log.is_check and (item := rows.find_example_item(is_present(decoded.values[:, 0]))) is not None:
        vector, names = decoded.values[item], scheme.labels.names
        entries = [
            cells.quote_cell(names[code]) + (f": {vector[code]:.3g}" if vector.dtype.kind == "f" else "")
            for code in np.flatnonzero(vector)[:MAX_EXAMPLE_LABEL_COUNT].tolist()
        ]
        rows.table.example = f"{rows.items.describe_item(item)}: label={{{', '.join(entries)}}}"
