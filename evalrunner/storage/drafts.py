"""The crash-safe replacement of the files of a result directory by those of a draft.

New files are written to `DRAFT_DIRECTORY`. Renaming it to `READY_DIRECTORY` is the commit point. Only then are the
earlier files deleted and the new ones moved into place, the manifest last. If the process is killed after the commit
point, the next process that opens the result directory finishes the move. Callers hold the directory's lock.
"""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalrunner.storage.manifest import MANIFEST_FILE, write_json
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import is_inside

DRAFT_DIRECTORY = ".evalrunner-draft"
READY_DIRECTORY = ".evalrunner-ready"
REPLACED_LIST_FILE = ".replaced.json"  # in a draft: the names of the earlier files to delete


def commit_draft(directory: Path, replaced_names: list[str]) -> None:
    """Mark the draft in `directory` as ready to replace the files `replaced_names`."""
    draft = directory / DRAFT_DIRECTORY
    write_json(draft / REPLACED_LIST_FILE, replaced_names)
    draft.rename(directory / READY_DIRECTORY)


def finish_pending_move(directory: Path) -> None:
    """Move the committed draft in `directory` into place, if there is one. Every step is idempotent.

    Raises:
        UserError: If the draft is malformed, or would change a file outside `directory`.
    """
    draft = directory / READY_DIRECTORY
    if not draft.exists():
        return
    try:
        replaced_names, new_names = _read_committed_draft(directory)
    except ValueError:
        raise UserError(
            f"{draft} is damaged or refers to a path outside {directory}, so no file was changed. "
            "Remove it to continue."
        ) from None

    if (draft / REPLACED_LIST_FILE).exists():
        remove_files(directory, [MANIFEST_FILE, *replaced_names])
        (draft / REPLACED_LIST_FILE).unlink()
    # A manifest marks the result as finished, so it is moved last.
    for name in sorted(new_names, key=lambda name: name == MANIFEST_FILE):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(directory / name)
    shutil.rmtree(draft)


def remove_files(directory: Path, names: Iterable[str]) -> None:
    """Delete the files `names` of `directory`, and the subdirectories that become empty."""
    for name in names:
        (directory / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            remove_directory_if_empty(directory / parent)


def remove_directory_if_empty(directory: Path) -> None:
    """Remove `directory` if it exists and is empty."""
    with suppress(OSError):
        directory.rmdir()


def _read_committed_draft(directory: Path) -> tuple[list[str], list[str]]:
    """Return `(replaced_names, new_names)`: the files that the committed draft in `directory` deletes and writes.

    Raises:
        ValueError: If the draft is malformed, contains a symbolic link, or names a file outside `directory`.
    """
    draft = directory / READY_DIRECTORY
    if not (is_inside(directory, f"{READY_DIRECTORY}/{REPLACED_LIST_FILE}") and draft.is_dir()):
        raise ValueError(f"{draft} is not a regular directory")
    entry_names = [path.relative_to(draft).as_posix() for path in draft.rglob("*")]
    if not all(is_inside(draft, name) for name in entry_names):
        raise ValueError(f"{draft} contains a symbolic link")

    replaced_list = draft / REPLACED_LIST_FILE
    replaced_names = json.loads(replaced_list.read_bytes()) if replaced_list.exists() else []
    if not isinstance(replaced_names, list):
        raise ValueError(f"{replaced_list} is not a list")

    new_names = [name for name in entry_names if name != REPLACED_LIST_FILE and (draft / name).is_file()]
    if not all(is_inside(directory, name) for name in [*replaced_names, *new_names]):
        raise ValueError(f"{draft} names a file outside {directory}")
    return replaced_names, new_names
