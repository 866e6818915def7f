"""Recognizes the layout of a directory that holds one gold or one run: a file per view, or a file per group."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalrunner.inputs.column_names import split_words
from evalrunner.inputs.discovery.sources import Source, get_stem, list_data_files, list_parts
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.slices import get_key_matchers
from evalrunner.inputs.readers.label_gold import LabelOptions
from evalrunner.inputs.schema import Schema
from evalrunner.schema.config import ViewConfig
from evalrunner.utils.errors import UserError

# Files with these words in their names are the splits, runs or subtasks of a campaign, and not groups.
CAMPAIGN_FILE_WORDS = {"train", "training", "dev", "test", "gold", "run", "texts"}
CAMPAIGN_FILE_WORDS |= {"filtering", "polarity", "priority", "topics"}


def list_view_sources(source: Source, options: LabelOptions) -> list[tuple[Source, LabelOptions]]:
    """Return the sources to read for `source`, each with `options` restricted to its views.

    A directory gives each file that is named after a view, unless it holds the partitions of one table.
    """
    if not (isinstance(source, Path) and source.is_dir()) or list_parts(source):
        return [(source, options)]
    paths_by_view: dict[str, Path] = {}
    for path in list_data_files(source):
        if not (view_name := find_view_name(path, options.views)):
            continue
        if view_name in paths_by_view:
            raise UserError(
                f"{source}: expected one file for the view {view_name}, "
                f"got {paths_by_view[view_name].name} and {path.name}."
            )
        paths_by_view[view_name] = path
    return [
        (paths_by_view[name], replace(options, views={name: view}))
        for name, view in options.views.items()
        if name in paths_by_view
    ]


def find_view_name(path: Path, views: Mapping[str, ViewConfig]) -> str | None:
    """Return the view whose name or column alias occurs as whole words in the name of `path`, or None.

    The longest match wins, so that `topic_priority.dat` is the view `priority` and not `topics`.
    """
    stem = _delimit_words(get_stem(path))
    matches = [
        (len(alias), view_name)
        for view_name, view in views.items()
        for alias in (view_name, *view.columns)
        if _delimit_words(alias) in stem
    ]
    return max(matches)[1] if matches else None


def _delimit_words(name: str) -> str:
    return f"_{'_'.join(split_words(name))}_"


def has_group_like_file_names(directory: Path) -> bool:
    """Return whether the files in `directory` could be named after groups that are not yet known."""
    words = {word for path in list_data_files(directory) for word in split_words(get_stem(path))}
    return bool(words) and words.isdisjoint(CAMPAIGN_FILE_WORDS)


def has_file_per_group(paths: Sequence[Path], group_names: Collection[str]) -> bool:
    """Return whether most `paths` are named after one of `group_names`, and are not whole runs with such names."""
    group_paths = [path for path in paths if get_stem(path) in group_names]
    if 2 * len(group_paths) <= len(paths):
        return False
    try:
        with open_table(group_paths[0], Schema(get_key_matchers(is_grouped=True), is_run=True), InputLog()) as table:
            return not table.find_role("group") or table.get_profile(table.roles["group"]).distinct_count <= 1
    except UserError:
        return True  # the error is raised again when the run is read
