"""Resolves the names in `report.columns` to columns, in their order."""

from collections.abc import Collection, Iterable, Sequence

from evalrunner.results.tables import ViewMetric


def resolve_columns(names: Iterable[str], available_keys: Collection[ViewMetric]) -> list[ViewMetric]:
    """Return the columns of `available_keys` that `names` select, in the order of `names`.

    A name without a view selects that metric in every view. Adjacent such names that share a view are expanded view
    by view, so that each view has one upper header.

    Example:
        >>> keys = [ViewMetric(view, metric) for view in ("city", "country") for metric in ("acc", "f1")]
        >>> [".".join(key) for key in resolve_columns(["f1", "acc"], keys)]
        ['city.f1', 'city.acc', 'country.f1', 'country.acc']
    """
    resolved_keys: list[ViewMetric] = []
    pending_keys: list[ViewMetric] = []  # of the preceding names without a view
    for name in names:
        if not (keys := [key for key in available_keys if key.matches_name(name)]):
            continue
        has_view = name != keys[0].metric
        if has_view or {key.view for key in keys}.isdisjoint(key.view for key in pending_keys):
            resolved_keys += _group_by_view(pending_keys)
            pending_keys = []
        (resolved_keys if has_view else pending_keys).extend(keys)
    return list(dict.fromkeys([*resolved_keys, *_group_by_view(pending_keys)]))


def insert_into_view(keys: Sequence[ViewMetric], new_key: ViewMetric, views: Sequence[str]) -> list[ViewMetric]:
    """Return `keys` with `new_key` after the last column of its view or, without one, by the order of `views`."""
    if new_key in keys:
        return list(keys)
    same_view_ends = [end for end, key in enumerate(keys, 1) if key.view == new_key.view]
    earlier_view_ends = [end for end, key in enumerate(keys, 1) if views.index(key.view) < views.index(new_key.view)]
    index = max(same_view_ends or earlier_view_ends, default=0)
    return [*keys[:index], new_key, *keys[index:]]


def _group_by_view(keys: Sequence[ViewMetric]) -> list[ViewMetric]:
    views = [key.view for key in keys]
    return sorted(keys, key=lambda key: views.index(key.view))
