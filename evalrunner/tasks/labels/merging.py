"""Aligns labelled files that have different items, such as one file per view or per annotator."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.data.items import Clusters
from evalrunner.inputs.alignment.items import IdKind, Items
from evalrunner.inputs.readers.label_gold import LabelledItems
from evalrunner.utils.arrays import ABSENT, Coded, Ints, take_or_fill
from evalrunner.utils.errors import UserError


def merge_items(contents: Sequence[LabelledItems]) -> Items:
    """Return the union of the items of `contents`, or raise `UserError` if they differ and some have no ids."""
    first = contents[0]
    if all(_has_same_rows(content, first) for content in contents):
        return first.items
    if any(content.items.id_kind is IdKind.POSITION for content in contents):
        row_counts = ", ".join(f"{len(content.items):,}" for content in contents)
        raise UserError(
            "Cannot align the files by row position: expected the same number of rows and no ids in all of them, "
            f"but they have {row_counts} rows, or some have ids. Add an id column to each."
        )
    return Items(pc.unique(pa.concat_arrays([content.items.keys for content in contents])).sort())


def _has_same_rows(content: LabelledItems, other: LabelledItems) -> bool:
    return content.items.keys.equals(other.items.keys) and np.array_equal(content.file_order, other.file_order)


def reindex_labels(content: LabelledItems, items: Items) -> LabelledItems:
    """Return `content` aligned with `items`, a superset of its items. The added items have no labels."""
    indices = content.items.find_keys(items.keys)
    return LabelledItems(
        items,
        views=_reindex_columns(content.views, indices),
        file_order=take_or_fill(content.file_order, indices, fill_value=len(items)),
        slices=_reindex_columns(content.slices, indices),
        texts=None if content.texts is None else content.texts.take(pa.array(indices, mask=indices == ABSENT)),
        clusters=None if content.clusters is None else _reindex_clusters(content.clusters, indices),
    )


def _reindex_columns(columns: Mapping[str, Coded], indices: Ints) -> dict[str, Coded]:
    return {name: Coded(take_or_fill(column.codes, indices), column.names) for name, column in columns.items()}


def _reindex_clusters(clusters: Clusters, indices: Ints) -> Clusters:
    """Return `clusters` at `indices`, with a new cluster for each index that is `ABSENT`."""
    is_added = indices == ABSENT
    added_codes = clusters.count + np.cumsum(is_added) - 1
    return Clusters(np.where(is_added, added_codes, clusters.codes[indices]), clusters.name)
