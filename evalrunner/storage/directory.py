"""Creates, publishes, reads, copies and removes result directories.

Publication is atomic (see `drafts.py`): after a kill or a full disk, a directory holds either the earlier result or
the new one. Only files that the manifest lists, with unchanged digests, are ever replaced or deleted.

A result directory is untrusted input, so no symbolic link in it is followed, nor any name that leads outside it.
"""

import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from evalrunner.storage.drafts import (
    DRAFT_DIRECTORY,
    READY_DIRECTORY,
    commit_draft,
    finish_pending_move,
    remove_directory_if_empty,
    remove_files,
)
from evalrunner.storage.manifest import (
    CONFIG_FILE,
    FORMAT_VERSION,
    MANIFEST_FILE,
    Manifest,
    find_manifest,
    list_job_directories,
    read_file_digests,
    write_json,
)
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import compute_sha256, is_inside, lock_path

DEFAULT_PARENT_DIRECTORY = Path("reports")
TIMESTAMPED_NAME_PATTERN = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d_")  # the prefix from `create_result_directory`
RESERVED_FILE_NAMES = (CONFIG_FILE, "scores.csv", "summary.csv")  # written whatever `report.formats` is


def create_result_directory(name: str) -> Path:
    """Create and return `reports/TIMESTAMP_name`, with a numeric suffix if that directory already exists."""
    base_name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{name.replace('/', '_')}"
    DEFAULT_PARENT_DIRECTORY.mkdir(exist_ok=True)
    for attempt in count(1):
        directory = DEFAULT_PARENT_DIRECTORY / (base_name if attempt == 1 else f"{base_name}_{attempt}")
        with suppress(FileExistsError):
            directory.mkdir()
            break
    return directory


def check_output_directory(directory: Path) -> None:
    """Raise `UserError` if `publish_directory` is certain to reject `directory`, so that no work is wasted."""
    if directory.exists() and not directory.is_dir():
        raise UserError(f"out={directory}: expected a directory, found a file.")
    with lock_path(directory):
        finish_pending_move(directory)
        _check_no_conflicts(directory, RESERVED_FILE_NAMES, read_file_digests(directory))


@contextmanager
def publish_directory(
    directory: Path, manifest: Manifest, should_keep: Callable[[str], bool] = lambda name: False
) -> Iterator[Path]:
    """Yield an empty draft directory, whose files atomically replace the result in `directory` when the block ends.

    Args:
        directory: The result directory. It is created if necessary.
        manifest: The new manifest, to which `format` and `files` are added.
        should_keep: Returns whether a file of the earlier result, by its relative path, stays in the new one.

    Raises:
        UserError: If writing fails, or would overwrite a file of the user's. The earlier result is then intact.
    """
    with lock_path(directory):
        finish_pending_move(directory)
        earlier_job_directories = list_job_directories(find_manifest(directory) or {})
        draft = directory / DRAFT_DIRECTORY
        try:
            directory.mkdir(parents=True, exist_ok=True)
            remove_scratch_directory(draft)
            draft.mkdir()
            yield draft
            _commit_result(directory, manifest, should_keep)
        except OSError as error:
            raise UserError(
                f"Cannot write to {directory}: {error.strerror or error}. Earlier results are intact."
            ) from None
        finally:
            remove_scratch_directory(draft)
            finish_pending_move(directory)
            remove_directory_if_empty(directory)
        _remove_job_results(directory, earlier_job_directories - list_job_directories(manifest))


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest of `directory`, after finishing an interrupted publication.

    Raises:
        UserError: If `directory` has no valid manifest.
    """
    with lock_path(directory):
        finish_pending_move(directory)
        manifest = find_manifest(directory)
    if manifest is None:
        raise UserError(f"{directory} holds no finished evalrunner result: its {MANIFEST_FILE} is missing or invalid.")
    return manifest


def contains_results(directory: Path) -> bool:
    """Return whether `directory` holds a result or a draft of one."""
    if (directory / DRAFT_DIRECTORY).exists() or (directory / READY_DIRECTORY).exists():
        return True
    try:
        return find_manifest(directory) is not None
    except UserError:  # the manifest has a newer format
        return True


def is_result_file(directory: Path, path: Path) -> bool:
    """Return whether `path`, a file or directory under `directory`, is part of the result in `directory`."""
    manifest = find_manifest(directory)
    if manifest is None:
        return False
    top_level_name = path.relative_to(directory).parts[0]
    if top_level_name == "runs":  # it can hold the user's runs beside the reference models' predictions
        files = list(path.iterdir()) if path.is_dir() else [path]
        return all(file.relative_to(directory).as_posix() in manifest["files"] for file in files)
    listed_names = [MANIFEST_FILE, *manifest["files"], *list_job_directories(manifest)]
    listed_top_level_names = {Path(name).parts[0] for name in listed_names if name}
    return top_level_name in listed_top_level_names or top_level_name.startswith(".evalrunner")


def is_unchanged(directory: Path, name: str, digests: Mapping[str, str]) -> bool:
    """Return whether the file `name` exists in `directory` and has the SHA-256 that `digests` records for it."""
    path = directory / name
    return name in digests and path.is_file() and compute_sha256(path) == digests[name]


def copy_result(source: Path, target: Path) -> None:
    """Publish in the directory `target` the files that the manifest of `source` lists."""
    manifest = read_manifest(source)
    names = manifest.pop("files")
    with publish_directory(target, manifest) as draft:
        copy_files(source, draft, names)


def copy_files(source: Path, target: Path, names: Collection[str]) -> None:
    """Copy the files with the relative paths `names` from the directory `source` to the directory `target`."""
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


def remove_results(directory: Path) -> None:
    """Delete the manifest of `directory` and the unchanged files that it lists, then `directory` if it is empty."""
    with lock_path(directory):
        finish_pending_move(directory)
        if manifest := find_manifest(directory):
            digests = manifest["files"]
            unchanged_names = [name for name in digests if is_unchanged(directory, name, digests)]
            remove_files(directory, [MANIFEST_FILE, *unchanged_names])
        remove_directory_if_empty(directory)


def remove_scratch_directory(directory: Path) -> None:
    """Delete the hidden working directory `directory`. If it is a symbolic link, delete only the link."""
    if directory.is_symlink():
        directory.unlink()
    shutil.rmtree(directory, ignore_errors=True)


def _commit_result(directory: Path, manifest: Manifest, should_keep: Callable[[str], bool]) -> None:
    """Check the draft in `directory` for conflicts, add `manifest` to it, and commit it."""
    draft = directory / DRAFT_DIRECTORY
    new_files = [path for path in sorted(draft.rglob("*")) if path.is_file()]
    new_digests = {path.relative_to(draft).as_posix(): compute_sha256(path) for path in new_files}
    earlier_digests = read_file_digests(directory)
    _check_no_conflicts(directory, new_digests, earlier_digests)

    kept_digests = {name: digest for name, digest in earlier_digests.items() if should_keep(name)}
    digests = dict(sorted((kept_digests | new_digests).items()))
    write_json(draft / MANIFEST_FILE, {"format": FORMAT_VERSION, **manifest, "files": digests})
    replaced_names = [
        name for name in earlier_digests if name not in kept_digests and is_unchanged(directory, name, earlier_digests)
    ]
    commit_draft(directory, replaced_names)


def _remove_job_results(sweep_directory: Path, job_directories: Collection[str]) -> None:
    for name in job_directories:
        if not is_inside(sweep_directory, name):
            continue
        job_directory = sweep_directory / name
        with suppress(UserError):  # in a sweep of suites, a job has jobs of its own
            _remove_job_results(job_directory, list_job_directories(find_manifest(job_directory) or {}))
        remove_results(job_directory)
        if job_directory.parent != sweep_directory:  # the directory of stale results
            remove_directory_if_empty(job_directory.parent)


def _check_no_conflicts(directory: Path, names: Collection[str], earlier_digests: Mapping[str, str]) -> None:
    """Raise `UserError` if writing `names` would follow a symbolic link, or overwrite a foreign or modified file."""
    for name in [*names, MANIFEST_FILE]:
        path = directory / name
        if not is_inside(directory, name):
            raise UserError(
                f"Cannot write {path}: the path contains a symbolic link. Choose another directory with out=."
            )
        if name == MANIFEST_FILE:
            is_replaceable = find_manifest(directory) is not None
        else:
            is_replaceable = is_unchanged(directory, name, earlier_digests)
        has_file_as_parent = any((directory / parent).is_file() for parent in Path(name).parents)
        if has_file_as_parent or (path.exists() and not is_replaceable):
            reason = "was modified after evalrunner wrote it" if name in earlier_digests else "is not evalrunner's"
            raise UserError(
                f"{path} {reason}, and would be overwritten. Move it, or choose another directory with out=."
            )
