"""The rule of `stats.cluster_by=auto`: infer the sampling units from the gold's columns, item ids and points.

The result depends only on how the items are partitioned, never on the order of rows or columns, or on the codes.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.data.items import Clusters
from evalrunner.utils.arrays import Floats, Ints

# Column names that denote the source of several items, alone or with `IDENTIFIER_WORDS`.
SOURCE_WORDS = {
    "album", "article", "author", "conversation", "dialog", "dialogue", "doc", "document", "participant", "patient",
    "photographer", "session", "speaker", "story", "thread", "user", "username",
}  # fmt: skip
IDENTIFIER_WORDS = {
    "handle", "hashed", "id", "ids", "idx", "index", "key", "name", "no", "num", "number", "screen", "str", "url",
    "uuid",
}  # fmt: skip
# An `*_id` column with one of these words encodes the target or a fixed part of the design, not a sampled source.
ATTRIBUTE_WORDS = {
    "answer", "category", "cell", "choice", "city", "class", "cluster", "continent", "country", "county", "dataset",
    "domain", "emotion", "fold", "gender", "geoname", "geonames", "gold", "intent", "label", "lang", "language",
    "location", "model", "place", "polarity", "region", "relation", "sense", "sentiment", "split", "state", "subset",
    "system", "tag", "target", "topic", "type",
}  # fmt: skip
NUMBERED_ID_PATTERN = r"^(?P<prefix>.+)[-_#:/.][A-Za-z]*(?P<number>\d{1,4})$"

# Fewer than `MIN_LARGE_CLUSTER_COUNT` groups with a mean size of `LARGE_CLUSTER_SIZE` or more are strata.
MIN_LARGE_CLUSTER_COUNT = 10
LARGE_CLUSTER_SIZE = 10
# Larger groups of ids are named subsets of a benchmark, such as its languages or subjects.
MAX_MEAN_PREFIX_SIZE = 100
MIN_PREFIX_COUNT = 10
MIN_PROPORTION_NUMBERED_FROM_START = 0.9
# Points with more items than these limits are city centres, and their items are independent.
MAX_MEAN_POINT_SIZE = 10
MAX_PROPORTION_AT_POINT = 0.05
MIN_PROPORTION_OF_REPEATED_POINTS = 0.01
MAX_PARTITION_COUNT = 2  # each one repeats all intervals and tests


def is_cluster_column(name: str) -> bool:
    """Return whether a gold column called `name` is a candidate for `infer_clusters`.

    `author`, `user.screen_name` and `storyId` are candidates. `user_location`, `label_id` and `id` are not.
    """
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    if len(words) == 1 and words[0].removesuffix("id") in SOURCE_WORDS:
        return True
    if not SOURCE_WORDS.isdisjoint(words) and set(words) <= SOURCE_WORDS | IDENTIFIER_WORDS:
        return True
    return len(words) > 1 and words[-1] in ("id", "uuid") and ATTRIBUTE_WORDS.isdisjoint(words)


def infer_clusters(
    columns: Mapping[str, Ints], item_ids: pa.Array | None = None, points: tuple[Floats, Floats] | None = None
) -> Clusters | None:
    """Return the clusters of dependent items, or None if the items are the sampling units.

    Args:
        columns: By column name, each item's integer code, which is negative for an empty cell. Columns that fail
            `is_cluster_column` are ignored. Leave out the columns that contain the item id and the target.
        item_ids: Each item's id, as strings. Ids such as `12-0` and `12-1` are clustered by their prefix.
        points: Each item's gold latitude and longitude. They are used only if no column defines clusters.

    Returns:
        The coarsest partition. If another one is not nested in it, that is its `alternative`.
    """
    by_column = (_cluster_by_column(name, columns[name]) for name in sorted(columns) if is_cluster_column(name))
    candidates = [clusters for clusters in by_column if clusters]
    if not candidates and points is not None and (by_point := _cluster_by_point(*points)):
        candidates.append(by_point)
    if item_ids is not None and (by_prefix := _cluster_by_id_prefix(item_ids)):
        candidates.append(by_prefix)

    selected: list[Clusters] = []
    for candidate in sorted(candidates, key=lambda clusters: clusters.count):
        if len(selected) < MAX_PARTITION_COUNT and not any(_is_nested(candidate, coarser) for coarser in selected):
            selected.append(candidate)
    if not selected:
        return None
    first, *others = sorted(selected, key=candidates.index)
    return replace(first, alternative=others[0]) if others else first


def build_clusters(name: str, codes: Ints) -> Clusters:
    """Return the clusters `name` of items with equal `codes`. An item with a negative code is a singleton cluster."""
    is_empty = codes < 0
    filled = np.where(is_empty, int(codes.max(initial=0)) + np.cumsum(is_empty), codes)
    return Clusters(np.unique(filled, return_inverse=True)[1], name)


def _cluster_by_column(name: str, codes: Ints) -> Clusters | None:
    """Return the clusters of column `name`, or None if its `codes` never repeat or define strata."""
    sizes = np.unique(codes[codes >= 0], return_counts=True)[1]
    if sizes.max(initial=0) < 2 or sizes[0] == len(codes):
        return None
    are_strata = len(sizes) < MIN_LARGE_CLUSTER_COUNT and sizes.mean() >= LARGE_CLUSTER_SIZE
    return None if are_strata else build_clusters(name, codes)


def _cluster_by_id_prefix(item_ids: pa.Array) -> Clusters | None:
    """Return the clusters of `item_ids` that number the items within a prefix from 0 or 1, or None."""
    if not len(item_ids) or not re.fullmatch(NUMBERED_ID_PATTERN, item_ids[0].as_py()):
        return None
    parts = pc.extract_regex(item_ids, NUMBERED_ID_PATTERN)
    if parts.null_count:
        return None
    clusters = Clusters(pc.dictionary_encode(parts.field("prefix")).indices.to_numpy().astype(np.intp), "id prefix")
    if clusters.count < MIN_PREFIX_COUNT or not 1 < len(item_ids) / clusters.count <= MAX_MEAN_PREFIX_SIZE:
        return None
    numbered_from_start = np.unique(clusters.codes[parts.field("number").cast("int32").to_numpy() <= 1])
    return clusters if len(numbered_from_start) >= MIN_PROPORTION_NUMBERED_FROM_START * clusters.count else None


def _cluster_by_point(latitudes: Floats, longitudes: Floats) -> Clusters | None:
    """Return the clusters of items at identical coordinates, or None unless they are many and small."""
    item_count = len(latitudes)
    if np.isnan(latitudes).any():
        return None
    # Sorting one real number per point is faster than sorting pairs, and rules out most golds.
    repeat_count = np.count_nonzero(np.diff(np.sort(latitudes + np.pi * longitudes)) == 0)
    if repeat_count < MIN_PROPORTION_OF_REPEATED_POINTS * item_count:
        return None
    _, codes, sizes = np.unique(latitudes + 1j * longitudes, return_inverse=True, return_counts=True)
    max_mean_size = min(MAX_MEAN_POINT_SIZE, len(sizes) / 10)
    are_small = 1 < sizes.mean() <= max_mean_size and sizes.max() <= MAX_PROPORTION_AT_POINT * item_count
    return Clusters(codes, "gold point") if are_small else None


def _is_nested(finer: Clusters, coarser: Clusters) -> bool:
    """Return whether each cluster of `finer` lies within one cluster of `coarser`."""
    parents = np.empty(finer.count, np.intp)
    parents[finer.codes] = coarser.codes
    return bool((parents[finer.codes] == coarser.codes).all())
