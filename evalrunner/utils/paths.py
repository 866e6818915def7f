"""The package's own directories, and helpers to hash, lock, validate and shorten paths."""

import getpass
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from platformdirs import user_cache_path
lazy from filelock import FileLock, Timeout

from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError

LOCK_NOTICE_DELAY_SECONDS = 2  # how long to wait for a lock before logging a message


def get_bundled_directory(name: str) -> Path:
    """Return the directory `name`, "conf" or "templates": in the package in a wheel, or beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def get_cache_directory() -> Path:
    """Return the user's cache directory, which may not exist yet."""
    return Path(os.environ.get("EVALRUNNER_CACHE") or user_cache_path("evalrunner")).expanduser()


def get_scratch_directory(name: str) -> Path:
    """Create and return the directory `name` for disposable files, in the cache unless that is read-only."""
    with suppress(OSError):
        directory = get_cache_directory() / name
        directory.mkdir(parents=True, exist_ok=True)
        if os.access(directory, os.W_OK):
            return directory
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    directory = Path(tempfile.gettempdir(), f"evalrunner-{user}-{name}")
    directory.mkdir(mode=0o700, exist_ok=True)
    if isinstance(user, int) and directory.lstat().st_uid != user:
        raise UserError(
            f"The cache {get_cache_directory()} is read-only, and {directory} belongs to another user. "
            "Set EVALRUNNER_CACHE."
        )
    return directory


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 of the file `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def lock_path(path: Path) -> Iterator[None]:
    """Hold a reentrant lock on `path`, which excludes the user's other processes and threads."""
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
    lock = FileLock(get_scratch_directory("locks") / name, is_singleton=True)
    try:
        lock.acquire(timeout=LOCK_NOTICE_DELAY_SECONDS)
    except Timeout:
        logger.info("Waiting for another evalrunner that is using %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_inside(directory: Path, name: object) -> bool:
    """Return whether `name` is a relative path that stays within `directory` and passes no symbolic link."""
    if not isinstance(name, str) or "\0" in name:
        return False
    parts = PurePath(name).parts
    if not parts or PurePath(name).anchor or ".." in parts:
        return False
    return not any(directory.joinpath(*parts[: depth + 1]).is_symlink() for depth in range(len(parts)))


def shorten_paths(paths: Iterable[str]) -> dict[str, str]:
    """Return, for each absolute path among `paths`, a name that does not reveal the user's directory layout.

    The name is relative to the working directory if possible. Otherwise it is the shortest distinct suffix.
    """
    expanded = {text: Path(os.path.expanduser(text)) for text in paths}  # noqa: PTH111
    absolute = {text: path for text, path in expanded.items() if path.is_absolute()}
    working_directory = Path.cwd()
    relative_paths_show_home = working_directory in Path.home().parents
    names = {}
    for text, path in absolute.items():
        if path.is_relative_to(working_directory) and not relative_paths_show_home:
            names[text] = path.relative_to(working_directory).as_posix()
            continue
        others = [other.parts for other in absolute.values() if other != path]
        length = 1
        while any(other[-length:] == path.parts[-length:] for other in others):
            length += 1
        parts_below_root = path.parts[1:]
        names[text] = "/".join(["…", *parts_below_root[-length:]])
    return names
