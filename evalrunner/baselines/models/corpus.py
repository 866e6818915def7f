"""The training data of the models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalrunner.utils.arrays import ABSENT, Floats, Ints

Coordinates = tuple[Floats, Floats]  # latitudes and longitudes


@dataclass(frozen=True)
class Corpus:
    """The training users. Every field has one entry per user.

    Args:
        texts: The user's concatenated posts.
        lat: The latitude of the user's home.
        lon: The longitude of the user's home.
        cities: An arbitrary code of the home's city, or a negative code if it is in none.
    """

    texts: Sequence[str]
    lat: Floats
    lon: Floats
    cities: Ints


def renumber_cities(cities: Ints, min_user_count: int = 1) -> Ints:
    """Return `cities` coded from 0 in order of appearance, with `ABSENT` for those below `min_user_count` users."""
    codes, first_users, inverse, user_counts = np.unique(
        cities, return_index=True, return_inverse=True, return_counts=True
    )
    kept_indices = np.flatnonzero((codes >= 0) & (user_counts >= min_user_count))
    new_codes = np.full(len(codes), ABSENT, dtype=np.int64)
    new_codes[kept_indices[first_users[kept_indices].argsort()]] = np.arange(len(kept_indices))
    return new_codes[inverse]
