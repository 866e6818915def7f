"""Loads the Jinja templates of an output format."""

from typing import Any

import jinja2

from evalrunner.utils.paths import get_bundled_directory, get_scratch_directory
from evalrunner.version import __version__


def create_environment(format_name: str, **options: Any) -> jinja2.Environment:
    """Return an environment for the directory `templates/format_name`. `options` go to `jinja2.Environment`."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(get_bundled_directory("templates") / format_name),
        # Compiling a template takes longer than rendering it. The cache detects a changed template but not changed
        # options, so its key includes the version.
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(get_scratch_directory("templates")), f"{__version__}-%s"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
