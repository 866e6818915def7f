"""The pairs of systems that are compared. There can be tens of thousands, so they are held as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from evalrunner.utils.arrays import ABSENT, Bools, Ints


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of `systems`, as the indices `first` and `second`."""

    systems: list[str]
    first: Ints
    second: Ints

    @classmethod
    def from_names(cls, pairs: Sequence[tuple[str, str]]) -> Pairs:
        """Return the `pairs` of system names."""
        index: dict[str, int] = {}
        indices = np.array([index.setdefault(system, len(index)) for system in chain.from_iterable(pairs)], np.intp)
        return cls(list(index), indices[::2], indices[1::2])

    @classmethod
    def from_parts(cls, parts: Sequence[Pairs]) -> Pairs:
        """Return the concatenation of `parts`. A system that is in several parts occurs once for each."""
        if len(parts) == 1:
            return parts[0]
        offsets = np.cumsum([0, *(len(part.systems) for part in parts)])[:-1].repeat(list(map(len, parts)))
        first, second = np.concatenate([p.first for p in parts]), np.concatenate([p.second for p in parts])
        return cls([system for part in parts for system in part.systems], first + offsets, second + offsets)

    def __len__(self) -> int:
        return len(self.first)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((self.systems[i], self.systems[j]) for i, j in self.iterate_indices())

    def iterate_indices(self) -> Iterator[tuple[int, int]]:
        """Yield each pair's two indices."""
        return zip(self.first.tolist(), self.second.tolist(), strict=True)

    def restrict_to(self, systems: Sequence[str]) -> tuple[Bools | slice, Pairs]:
        """Return which pairs have both members in `systems`, and those pairs as indices into `systems`."""
        if self.systems == list(systems):
            return slice(None), self
        index = {system: i for i, system in enumerate(systems)}
        indices = np.array([index.get(system, ABSENT) for system in self.systems], np.intp)
        first, second = indices[self.first], indices[self.second]
        is_kept = (first != ABSENT) & (second != ABSENT)
        return is_kept, Pairs(list(systems), first[is_kept], second[is_kept])

    def take_sides(self, by_system: NDArray | Sequence[float]) -> tuple[NDArray, NDArray]:
        """Return the values `by_system` of each pair's first system, and those of its second."""
        values = np.asarray(by_system)
        return values[self.first], values[self.second]

    def iterate_chunks(self, size: int) -> Iterator[Pairs]:
        """Yield the pairs in consecutive chunks of at most `size`."""
        for start in range(0, len(self), size):
            yield Pairs(self.systems, self.first[start : start + size], self.second[start : start + size])


NO_PAIRS = Pairs.from_names([])
