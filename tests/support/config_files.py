"""Helpers for tests of configuration."""

from pathlib import Path

import yaml

TABLES_ONLY_ARGUMENTS = ["tracking=none", "report.formats=[]"]
SCORES_ARGUMENTS = ["task=scores", *TABLES_ONLY_ARGUMENTS]  # the fastest complete evaluation


def write_files(contents):
    """Write each text in `contents` to its relative path, creating the directories."""
    for name, text in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def read_printed_config(cli, *arguments):
    """Return the settings that `--cfg job` prints for `arguments`."""
    return yaml.safe_load(cli(*arguments, "--cfg", "job", "--resolve").out)
