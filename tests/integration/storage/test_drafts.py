"""Publication of a result directory is atomic when the process is killed."""

import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from evalrunner.storage.directory import publish_directory, read_manifest
from tests.support import read_directory

FILE_NAMES_BY_VERSION = {"old": ["a", "b", "latex/c"], "new": ["a", "latex/d"]}
FILE_SYSTEM_EVENT_PREFIXES = ("os.r", "os.mk", "open")  # os.rename, os.remove, os.rmdir, os.mkdir and open


def publish_version(version):
    """Publish the files of `version` in out/, each with `version` as its content."""
    with publish_directory(Path("out"), {"version": version}) as draft:
        for name in FILE_NAMES_BY_VERSION[version]:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(version)


def publish_until_killed(version, operation_count):
    """Publish `version` in a child process that is killed at its `operation_count`-th file system operation.

    Return whether it was killed before it finished.
    """
    if child_pid := os.fork():
        return os.waitpid(child_pid, 0)[1] != 0
    counter = count(1)

    def kill_at_operation(event, _arguments):
        if event.startswith(FILE_SYSTEM_EVENT_PREFIXES) and next(counter) == operation_count:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(kill_at_operation)
    try:
        publish_version(version)
    finally:
        os._exit(0)


def read_visible_files():
    return {name: content for name, content in read_directory("out").items() if not name.startswith((".", "manifest"))}


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_publish_directory_killed_at_any_operation_leaves_one_complete_version():
    recovered_versions = []
    for operation_count in count(1):
        shutil.rmtree("out", ignore_errors=True)
        publish_version("old")
        was_killed = publish_until_killed("new", operation_count)
        assert len(set(read_visible_files().values())) <= 1, "old and new files are mixed"

        version = read_manifest(Path("out"))["version"]  # this finishes a pending move
        assert read_visible_files() == dict.fromkeys(FILE_NAMES_BY_VERSION[version], version.encode())
        recovered_versions.append(version)
        if not was_killed:
            break
    assert recovered_versions.count("old") > 5
    assert recovered_versions.count("new") > 5
