"""Find the records in a JSON document: a list, a mapping from ids, a mapping of columns, or pages of results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import cast

from evalrunner.inputs.column_names import PREDICTION_WORDS, NameKind, classify_name, split_words
from evalrunner.inputs.formats.geojson import is_feature
from evalrunner.inputs.schema import Schema
from evalrunner.utils.errors import UserError

type KeyedRecords = Iterable[tuple[object, object]]  # the key is None unless the document maps ids to records

MAX_COLUMN_KEYS = 100  # an object with more keys is a mapping from ids
PAGE_KEYS = ("data", "features", "statuses", "results")  # where web services and pandas put their records


def extract_records(content: object, schema: Schema) -> KeyedRecords:
    """Return the records of the mapping or list `content`."""
    if isinstance(content, Mapping):
        records = _extract_from_mapping(content, schema)
    else:
        records = _extract_from_list(list(cast(Iterable, content)), schema)
    return _explode_nested_rows(list(records), schema) if schema.nested_roles else records


def _extract_from_list(entries: list, schema: Schema) -> KeyedRecords:
    if any(_is_page(entry, schema) for entry in entries[:MAX_COLUMN_KEYS]):
        # A page with no results has no list.
        return chain.from_iterable(_extract_from_mapping(page, schema) for page in entries if _is_page(page, schema))
    if len(entries) > 1 and all(isinstance(entry, dict) and len(entry) == 1 for entry in entries):
        if len({key for entry in entries for key in entry}) > 1:
            return [pair for entry in entries for pair in entry.items()]  # a mapping from ids, one entry per line
    elif entries and isinstance(header := entries[0], list | tuple) and len(_find_roles(header, schema, True)) > 1:
        return _zip_rows(header, entries[1:])
    return [(None, record) for record in entries]


def _extract_from_mapping(content: Mapping, schema: Schema) -> KeyedRecords:
    if is_feature(content):
        return [(None, content)]
    if isinstance(content.get("data"), list) and set(content) - {"data"} <= {"columns", "index", "name"}:
        return _extract_from_pandas_split(content, schema)
    values = list(islice(content.values(), MAX_COLUMN_KEYS))
    if len(content) < MAX_COLUMN_KEYS and _has_column_keys(content, values, schema):
        if all(isinstance(column, Mapping) for column in values):
            keys = dict.fromkeys(chain.from_iterable(values))
            return [(key, {name: column.get(key) for name, column in content.items()}) for key in keys]
        if all(isinstance(column, list | tuple) or hasattr(column, "shape") for column in values):
            if len(set(map(len, values))) > 1:
                raise UserError("the columns differ in length.")
            if len(values) > 1 or not _is_record_list(values[0]):
                return _zip_rows(list(content), zip(*values, strict=True))
    record_lists = {key: value for key, value in content.items() if _is_record_list(value)}
    if record_lists and _is_wrapper(content, record_lists) and not _is_single_record(content, schema):
        return _extract_from_list(_choose_record_list(record_lists, schema), schema)
    prediction_keys = [key for key in islice(content, MAX_COLUMN_KEYS) if _is_prediction_list(key, content[key])]
    if prediction_keys and not record_lists:
        return _zip_rows(prediction_keys, zip(*(content[key] for key in prediction_keys), strict=False))
    return [(None, content)] if _is_single_record(content, schema) else content.items()


def _has_column_keys(content: Mapping, values: Sequence, schema: Schema) -> bool:
    """Return whether the keys of `content` are column names, as opposed to ids that resemble column names."""
    outer_roles = _find_roles(content, schema)
    if all(isinstance(value, Mapping) for value in values):
        inner_keys = dict.fromkeys(chain.from_iterable(islice(value, MAX_COLUMN_KEYS) for value in values))
        inner_roles = _find_roles(inner_keys, schema)
        if len(outer_roles) != len(inner_roles):
            return len(outer_roles) > len(inner_roles)
        return bool(outer_roles) and len(content) < len(values[0])
    return 3 * len(outer_roles) >= len(content) or len(outer_roles - {"id"}) > 1


def _is_wrapper(content: Mapping, record_lists: Mapping) -> bool:
    """Return whether one of `record_lists` is the table. Otherwise `content` maps each id to a list."""
    if any(key in record_lists for key in PAGE_KEYS) or len(content) == 1:
        return True
    return any(value is not None and not isinstance(value, list) for value in content.values()) or any(
        PREDICTION_WORDS.intersection(split_words(str(key))) for key in islice(record_lists, MAX_COLUMN_KEYS)
    )


def _is_single_record(content: Mapping, schema: Schema) -> bool:
    """Return whether `content` is one record, as opposed to a mapping from ids to records."""
    roles = _find_roles(content, schema, strict=True)
    if len(content) >= MAX_COLUMN_KEYS:
        return False
    if "document" in roles and _find_nested_key(content, schema):
        return True
    scalar_count = sum(not isinstance(value, Mapping) for value in content.values())
    return len(roles) > 1 and scalar_count > 1 and (2 * len(roles) > len(content) or {"lat", "lon"} <= roles)


def _is_page(entry: object, schema: Schema) -> bool:
    """Return whether `entry` wraps a list of records, as one page of a web service's results does."""
    if not isinstance(entry, dict) or not any(_is_record_list(entry.get(key)) for key in PAGE_KEYS):
        return False
    return _find_roles(entry.keys() - {"name"}, schema).isdisjoint({"id", "document"})


def _is_record_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _is_prediction_list(key: object, value: object) -> bool:
    """Return whether an entry is like the second one in `{"model": "mine", "predictions": [0, 2, 1]}`."""
    return isinstance(value, list) and set(split_words(str(key)) or [""]) <= PREDICTION_WORDS | {"output"}


def _choose_record_list(record_lists: Mapping[str, list], schema: Schema) -> list:
    """Return the list that contains the table, among several such as `links` and `features`."""
    scores = {key: (key in PAGE_KEYS, len(_find_roles(records[0], schema))) for key, records in record_lists.items()}
    best = [key for key, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise UserError(f"each of the lists {', '.join(map(repr, best))} could be the table. Save one by itself.")
    return record_lists[best[0]]


def _extract_from_pandas_split(content: Mapping, schema: Schema) -> KeyedRecords:
    """Return the records of a DataFrame or Series that was saved with `orient="split"`."""
    rows, column_names, index = content["data"], content.get("columns"), content.get("index")
    records = _zip_rows(column_names, rows) if isinstance(column_names, list) else _extract_from_list(rows, schema)
    if not isinstance(index, list):
        return records
    if len(index) != len(rows):
        raise UserError("the index and the data differ in length.")
    return [(key, record) for key, (_, record) in zip(index, records, strict=True)]


def _zip_rows(column_names: Sequence[object], rows: Iterable[object]) -> KeyedRecords:
    """Convert `rows` of values to records with the keys `column_names`."""
    keys, records = [str(name) for name in column_names], []
    for row_number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple) or len(row) != len(keys):
            raise UserError(f"row {row_number} does not have a value for each of the {len(keys)} columns.")
        records.append((None, dict(zip(keys, row, strict=True))))
    return records


def _find_nested_key(record: object, schema: Schema) -> object:
    """Return the key of a list in `record` whose objects have all of `schema.nested_roles`, or None."""
    if not schema.nested_roles or not isinstance(record, Mapping):
        return None
    other_side = NameKind.GOLD if schema.is_run else NameKind.PREDICTION
    keys = [
        key
        for key, value in record.items()
        if _is_record_list(value)
        and schema.nested_roles <= _find_roles(value[0], schema)
        and classify_name(split_words(str(key))) is not other_side
    ]
    if len(keys) > 1:
        raise UserError(f"each of the lists {', '.join(map(repr, keys))} could be the spans. Keep one.")
    return keys[0] if keys else None


def _explode_nested_rows(records: Sequence[tuple[object, object]], schema: Schema) -> Iterator[tuple[object, object]]:
    """Yield a record per span for documents that list their spans, and one for each document that has none."""
    nested_keys = {_find_nested_key(record, schema) for _, record in records} - {None}
    if len(nested_keys) > 1:
        raise UserError(f"each of the lists {', '.join(sorted(map(repr, nested_keys)))} could be the spans. Keep one.")
    nested_key = next(iter(nested_keys), None)
    for key, record in records:
        if key is not None and (not record or _is_record_list(record)):
            parent, children = {}, record
        elif nested_key is not None and isinstance(record, Mapping):
            parent = _get_document_fields(record, nested_key, schema)
            children = record.get(nested_key)
        else:
            yield key, record
            continue
        parent |= {} if key is None else {"document": key}
        for child in cast(list, children or [{}]):
            if not isinstance(child, Mapping):
                raise UserError(f"expected an object for each span, found {child!r:.60}.")
            yield None, {**child, **parent}


def _get_document_fields(record: Mapping, nested_key: object, schema: Schema) -> dict:
    """Return the fields of `record` that its spans inherit. Its text and point must not be read as a span's."""
    fields = {
        name: value
        for name, value in record.items()
        if name != nested_key and _find_roles([name], schema).isdisjoint({"text", "lat", "lon", "point"})
    }
    if "id" in fields and "document" not in _find_roles(fields, schema):
        fields["document"] = fields.pop("id")
    return fields


def _find_roles(keys: Iterable[object], schema: Schema, strict: bool = False) -> set[str]:
    return schema.find_named_roles(map(str, islice(keys, MAX_COLUMN_KEYS)), strict)
