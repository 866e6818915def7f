"""Open any source as an `InputTable`, and record how it was read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace

import pyarrow as pa

from evalrunner.inputs.cells import format_count, quote_cell
from evalrunner.inputs.column_names import FILE_COLUMN, INDEX_COLUMN, split_words
from evalrunner.inputs.discovery.sources import InMemory, Source, decode_file_name
from evalrunner.inputs.formats.sparse_column import SparseColumn
from evalrunner.inputs.input_log import FileRecord, InputLog
from evalrunner.inputs.parsing import parse_source
from evalrunner.inputs.refusal_reasons import RefusalReason, assign_reason
from evalrunner.inputs.schema import DISABLED, Schema
from evalrunner.inputs.table import MAX_NAME_LENGTH, InputTable
from evalrunner.utils.errors import UserError
from evalrunner.utils.memory import release_unused_memory

PATTERN_ROLES = ("label", "probability", "logits", "annotations")  # their setting can have `*` for a class's name


@contextmanager
def open_table(source: Source, schema: Schema, input_log: InputLog) -> Iterator[InputTable]:
    """Parse `source`, assign the columns that the user named, and add a `FileRecord` to `input_log` at the end.

    A `UserError` from parsing or from the caller's block gets the source's name as a prefix.
    """
    name = get_source_name(source)
    shareable_message = f"{name} was refused."
    errors: list[UserError] = []
    try:
        with assign_reason(RefusalReason.FORMAT):
            raw, digest = parse_source(source, schema)
            if not raw.row_count:
                raise UserError("the table has a header but no rows.")
        schema = schema.add_default_columns(raw.default_columns)
        table = InputTable(raw, schema, input_log, input_log.run_name or name, errors=errors)
        for text in raw.notes:
            table.add_note(text)
        _assign_explicit_columns(table)
        release_unused_memory()
        yield table
        input_log.files.append(_build_record(table, str(source), digest or _compute_table_digest(table)))
        _note_inferences(table)
    except UserError as error:
        raise UserError(f"{source}: {error}", shareable_message, error.reason) from None
    except UnicodeError:
        message = f"{source}: the text has an invalid character, such as half of a surrogate pair."
        raise UserError(message, shareable_message, RefusalReason.FORMAT) from None
    finally:
        messages = dict.fromkeys(map(str, errors))
        input_log.errors += [UserError(f"{source}: {message}", shareable_message) for message in messages]


def get_source_name(source: Source) -> str:
    """Return the name of `source` for reports, which has no directory."""
    return source.name if isinstance(source, InMemory) else decode_file_name(source.resolve().name)


def _assign_explicit_columns(table: InputTable) -> None:
    """Find each column that the user named: by exact name, then in any case and spacing, then by number."""
    columns = range(len(table.raw.column_names))
    for role, name in table.schema.settings.columns.items():
        if role not in table.schema.roles or name == DISABLED:
            continue
        matches = [column for column in columns if table.get_name(column) == name]
        is_object = table.schema.keeps_lists and any(table.get_name(c).startswith(f"{name}.") for c in columns)
        if not matches and role in PATTERN_ROLES and (name.count("*") == 1 or is_object):
            continue
        if not matches and (words := split_words(name)):
            matches = [column for column in columns if table.get_words(column) == words]
        matches = matches or [column for column in columns if str(column + 1) == name]
        if len(matches) > 1:
            raise table.build_ambiguity_error(role, matches)
        if not matches:
            raise _build_unknown_column_error(table, role, name)
        table.assign_role(role, matches[0])


def _build_unknown_column_error(table: InputTable, role: str, name: str) -> UserError:
    if "." not in role:
        return table.build_missing_column_error(role)
    # A role that another setting requires is named for that setting, as `task.slices:lang` is.
    setting = role.partition(":")[0]
    return UserError(f"{setting}: '{name}' is neither a file nor one of the columns {table.format_columns()}.")


def _build_record(table: InputTable, source: str, digest: str) -> FileRecord:
    columns = {role: table.get_role_name(role) for role in (*table.roles, *table.patterns)}
    read_columns = {*table.roles.values(), *table.reserved_columns}
    names = [name.strip() for name in table.raw.column_names]
    return FileRecord(
        source=source,
        digest=digest,
        run_name=table.input_log.run_name,
        section=table.schema.settings.section,
        format=table.raw.format.describe(),
        columns=columns,
        inferred_prediction_columns={role: columns[role] for role in table.prediction_roles},
        header=names if table.raw.has_header else (),
        unread_columns=[
            name
            for column, name in enumerate(names)
            if column not in read_columns and name not in ("", INDEX_COLUMN, FILE_COLUMN)
        ],
        example=table.example,
    )


def _note_inferences(table: InputTable) -> None:
    """Repeat in the report those inferences that the column names and the header do not make obvious."""
    inferred_format = table.raw.format
    if inferred_format.skip_rows and not inferred_format.header and table.schema.settings.format.skip_rows is None:
        table.add_note(f"skipped {format_count(inferred_format.skip_rows, 'line')} at the top as a title or a header.")
    if table.noted_roles:
        prefix = "" if table.raw.has_header else "column "
        choices = (
            f"{role} from {prefix}{quote_cell(table.get_role_name(role), MAX_NAME_LENGTH)}"
            for role in dict.fromkeys(table.noted_roles)
        )
        table.add_note(f"read {', '.join(choices)}.")


def _compute_table_digest(table: InputTable) -> str:
    """Return the SHA-256 of the columns that were read, which identifies a source that has no file."""
    columns = {role: table.get_cells(role) for role in table.roles}
    columns |= {
        table.get_name(column): table.raw.get_stored_column(column) for column in sorted(table.reserved_columns)
    }
    digest = hashlib.sha256()
    for name, cells in list(columns.items()):
        if isinstance(cells, SparseColumn):
            digest.update(repr((name, cells.rows.tolist(), cells.values.to_pylist())).encode())
            del columns[name]
    arrow_table = pa.table(columns)
    sink = SimpleNamespace(write=digest.update, closed=False)  # so that the table is not copied
    with pa.ipc.new_stream(pa.PythonFile(sink, "w"), arrow_table.schema) as writer:
        writer.write_table(arrow_table)
    return digest.hexdigest()
