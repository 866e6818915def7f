"""Compare the columns of a run that could hold its vectors with each other, and with the gold."""

import re

import numpy as np
from numpy.typing import NDArray

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment
from evalrunner.inputs.column_names import NameKind
from evalrunner.inputs.inference.candidate import CandidateComparer, Evidence
from evalrunner.inputs.vectors import columns
from evalrunner.inputs.vectors.columns import VectorCandidate
from evalrunner.inputs.vectors.decoder import DecodedVectors, Decoder, LabelScheme
from evalrunner.inputs.vectors.source import VectorSource
from evalrunner.utils.arrays import Bools, is_present, iterate_row_chunks
from evalrunner.utils.errors import UserError


class VectorComparer(CandidateComparer[VectorCandidate]):
    """Compares the candidates in `rows` with each other and with the gold. Each is decoded at most once.

    Args:
        rows: A run's rows.
        gold_values: The gold's vector for each item.
        scheme: The labels of their entries.
        decoder: Converts cells to vectors.
        separator: What separates the entries of a cell: None to infer it, and "" for nothing.
    """

    def __init__(
        self, rows: Alignment, gold_values: NDArray, scheme: LabelScheme, decoder: Decoder, separator: str | None
    ) -> None:
        self._rows, self._gold_values, self._scheme = rows, gold_values, scheme
        self._decoder, self._separator = decoder, separator
        self._sources: dict[tuple, VectorSource] = {}
        self._decoded: dict[tuple, DecodedVectors] = {}

    def open_source(self, candidate: VectorCandidate) -> VectorSource:
        """Return the cached source of `candidate`."""
        source = VectorSource(self._rows, candidate, self._scheme.labels, self._separator)
        return self._sources.setdefault(_get_key(candidate), source)

    def decode(self, candidate: VectorCandidate) -> DecodedVectors:
        """Return the cached content of `candidate`, or raise `UserError`."""
        if (key := _get_key(candidate)) not in self._decoded:
            self._decoded[key] = self._decoder.decode(self.open_source(candidate), self._scheme)
        return self._decoded[key]

    def assess_candidate(self, candidate: VectorCandidate) -> Evidence:
        """Return whether `candidate` has the form of predictions. Where possible, that is told without decoding it."""
        source, labels = self.open_source(candidate), self._scheme.labels
        if candidate.members:
            names = source.member_names
            is_valid = any(map(labels.has_label, names or ())) or source.width == len(labels)
        elif self._decoder.has_vectors(source):
            is_valid = source.width > 1
        else:
            written = source.column[: 10 * columns.PREVIEW_ROW_COUNT]
            entries = [e for cell in cells.clean_text(written).to_pylist() for e in re.split(r"[][,;|'\"]", cell)]
            entries = [entry.strip() for entry in entries if entry.strip()]
            known_count = sum(labels.has_label(e) or all(map(labels.has_label, e.split())) for e in entries)
            is_valid = 2 * known_count > len(entries) or (not entries and candidate.name_kind > NameKind.UNKNOWN)
        return Evidence.VALID if is_valid else Evidence.INVALID

    def are_equivalent(self, first: VectorCandidate, second: VectorCandidate) -> bool:
        a, b = self._decode_or_none(first), self._decode_or_none(second)
        return a is not None and b is not None and np.array_equal(a, b, equal_nan=True)

    def compute_agreement(self, candidate: VectorCandidate) -> float:
        if (values := self._decode_or_none(candidate)) is None:
            return 0
        return float(_find_equal_rows(values, self._gold_values)[self._rows.row_items].mean())

    def is_alternative(self, selected: VectorCandidate, other: VectorCandidate) -> bool:
        return other.evidence is Evidence.VALID and not self.are_equivalent(selected, other)

    def _decode_or_none(self, candidate: VectorCandidate) -> NDArray | None:
        try:
            return self.decode(candidate).values
        except UserError:
            return None


def _get_key(candidate: VectorCandidate) -> tuple:
    return (*candidate.columns.items(), *candidate.patterns.items())


def _find_equal_rows(values: NDArray, gold: NDArray) -> Bools:
    """Return whether each row of `values` equals that of `gold`, apart from rounding."""
    is_equal = np.empty(len(gold), bool)
    for chunk in iterate_row_chunks(*gold.shape):
        differences: NDArray[np.float64] = values[chunk] - gold[chunk]
        is_equal[chunk] = (abs(differences) < 1e-4).all(axis=1)
    return is_equal


def is_gold_copy(values: NDArray, gold: NDArray) -> bool:
    """Return whether `values` has answers, and all of them equal `gold`."""
    is_answered = is_present(values[:, 0])
    chunks = iterate_row_chunks(*gold.shape)
    are_equal = (_find_equal_rows(values[chunk], gold[chunk])[is_answered[chunk]].all() for chunk in chunks)
    return bool(is_answered.any()) and all(are_equal)
