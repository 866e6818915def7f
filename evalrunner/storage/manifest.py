"""The manifest of a result directory: its provenance, and the files and job directories that belong to it."""

import json
from pathlib import Path
from typing import Any

from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import is_inside

FORMAT_VERSION = 2  # `migrations.py` converts earlier formats
MANIFEST_FILE = "manifest.json"
CONFIG_FILE = "config.yaml"
STALE_DIRECTORY = "stale"  # holds the earlier results of a sweep's jobs that failed in a rerun
SUITE_KEY = "suite"  # true in the manifest of a suite, whose jobs are its data sets

Manifest = dict[str, Any]


def find_manifest(directory: Path) -> Manifest | None:
    """Return the manifest of `directory`, or None if it has none that evalrunner wrote.

    The manifest is untrusted input, so entries of `files` that lead outside `directory` are dropped.

    Raises:
        UserError: If the format is newer than `FORMAT_VERSION`.
    """
    try:
        manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
        format_version = int(manifest["format"])
        package_version = manifest["version"]
        digests = dict(manifest["files"])
    except OSError, ValueError, KeyError, TypeError:
        return None
    if format_version > FORMAT_VERSION:
        raise UserError(
            f"Cannot read {directory}: expected format {FORMAT_VERSION} or earlier, found format {format_version}, "
            f"written by evalrunner {package_version}. Upgrade evalrunner."
        )
    return manifest | {"files": {name: digest for name, digest in digests.items() if is_inside(directory, name)}}


def is_suite(manifest: Manifest) -> bool:
    """Return whether `manifest` is that of a finished suite."""
    return manifest.get(SUITE_KEY) is True


def read_file_digests(directory: Path) -> dict[str, str]:
    """Return the SHA-256 of each file that the manifest of `directory` lists. It is empty without a manifest."""
    manifest = find_manifest(directory)
    return manifest["files"] if manifest else {}


def list_job_directories(manifest: Manifest) -> set[str]:
    """Return the relative paths of the current and stale job directories of a sweep, finished or not.

    Malformed entries of `manifest` are ignored.
    """
    jobs = manifest.get("jobs")
    entries = [job for job in jobs if isinstance(job, dict)] if isinstance(jobs, list) else []
    directories = set()
    for entry in entries:
        for key, prefix in (("folder", ""), ("stale_directory", f"{STALE_DIRECTORY}/")):
            name = entry.get(key)
            if isinstance(name, str) and name == prefix + Path(name).name:
                directories.add(name)
    return directories


def write_json(path: Path, content: object) -> None:
    """Write `content` to `path` as indented JSON in UTF-8."""
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
