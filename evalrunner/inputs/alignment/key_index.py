"""Sort the keys of a gold, and look up the keys of other files among them."""

from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalrunner.utils.arrays import ABSENT, Ints

CHUNK_SIZE = 2**15  # keys at a time, so that the work stays in the processor's cache
SLOTS_PER_KEY = 3  # a minimum, so that most lookups need one probe
MAX_PADDING = 4  # the greatest ratio of the size of the padded keys to their unpadded size


class KeyIndex:
    """A reusable hash table of distinct keys, stored as rows of numbers.

    Arrow's search builds a new table every time, and pandas' takes three times as long as looking up whole arrays.
    """

    def __init__(self, keys: pa.Array) -> None:
        self._keys, self._max_length = keys, pc.max(pc.binary_length(keys)).as_py() or 0
        self._width, self._bits = self._max_length // 8 + 1, (SLOTS_PER_KEY * len(keys)).bit_length()
        self._has_table = 0 < 8 * self._width * len(keys) <= MAX_PADDING * keys.nbytes
        if self._has_table:
            self._multipliers = np.random.default_rng(0).integers(2**63, size=self._width, dtype=np.uint64) * 2 + 1
            self._words = self._convert_to_words(keys)
            self._table = np.full(2**self._bits, ABSENT, np.int32)
            for start in range(0, len(keys), CHUNK_SIZE):
                self._insert_keys(np.arange(start, min(start + CHUNK_SIZE, len(keys))))

    def find_keys(self, keys: pa.Array) -> Ints:
        """Return the position of each of `keys`, or ABSENT."""
        if not self._has_table:
            return pc.index_in(keys, self._keys).fill_null(ABSENT).to_numpy()
        positions = np.empty(len(keys), np.int32)
        for start in range(0, len(keys), CHUNK_SIZE):
            positions[start : start + CHUNK_SIZE] = self._find_chunk(keys[start : start + CHUNK_SIZE])
        return positions

    def _insert_keys(self, positions: Ints) -> None:
        """Insert the keys at `positions`, with linear probing."""
        slots = self._compute_slots(self._words[positions])
        while len(positions):
            is_free = self._table.take(slots) == ABSENT
            self._table[slots[is_free]] = positions[is_free]
            is_displaced = self._table.take(slots) != positions
            positions, slots = positions[is_displaced], (slots[is_displaced] + 1) % len(self._table)

    def _find_chunk(self, keys: pa.Array) -> Ints:
        words, found = self._convert_to_words(keys), np.empty(len(keys), np.int32)
        pending, slots = np.arange(len(keys)), self._compute_slots(words)
        while len(pending):
            found[pending] = positions = self._table.take(slots)
            differences = self._words.take(positions, axis=0) ^ words
            collisions = np.flatnonzero((reduce(np.bitwise_or, differences.T) != 0) & (positions != ABSENT))
            pending, words, slots = pending[collisions], words[collisions], (slots[collisions] + 1) % len(self._table)
        found[pc.binary_length(keys).to_numpy() > self._max_length] = ABSENT  # these keys were truncated
        return found

    def _convert_to_words(self, keys: pa.Array) -> NDArray[np.uint64]:
        if pc.max(pc.binary_length(keys)).as_py() > self._max_length:
            keys = pc.binary_slice(keys.view(pa.large_binary()), 0, self._max_length + 1).view(keys.type)
        padded = pc.ascii_rpad(keys, 8 * self._width, "\0").buffers()[2]
        return np.frombuffer(padded, np.uint64, len(keys) * self._width).reshape(-1, self._width)

    def _compute_slots(self, words: NDArray[np.uint64]) -> Ints:
        hashes = np.zeros(len(words), np.uint64)
        for column, multiplier in zip(words.T, self._multipliers, strict=True):
            mixed = column * multiplier
            hashes += (mixed ^ mixed >> 29) * multiplier
        return (hashes >> 64 - self._bits).view(np.int64)


def argsort_keys(keys: pa.Array) -> Ints:
    """Return what Arrow's `sort_indices` does, in half the time: sort by eight bytes as a number, then break ties."""
    prefixes = pc.ascii_rpad(pc.binary_slice(keys.view(pa.large_binary()), 0, 8).view(keys.type), 8, "\0")
    numbers = np.frombuffer(prefixes.buffers()[2], ">u8", len(keys)).astype(np.uint64)
    order = np.argsort(numbers)
    equals_previous = np.diff(numbers[order]) == 0
    is_tied = np.append(equals_previous, False) | np.append(False, equals_previous)
    tied = np.sort(order[is_tied])  # Arrow is faster on the file's order
    order[is_tied] = tied[pc.sort_indices(keys.take(tied)).to_numpy()]
    return order
