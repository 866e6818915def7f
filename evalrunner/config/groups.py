"""The config groups in conf/ and in the user's directories: their options, and the sets that lists can name."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from evalrunner.config.overrides import is_hydra_key
from evalrunner.config.removal import get_option_after_removal
from evalrunner.config.validation import get_field_types
from evalrunner.config.yaml_files import MAPPING_GROUPS, find_yaml_file, parse_yaml
from evalrunner.schema.config import SharedConfig
from evalrunner.schema.fields import Yaml
from evalrunner.task_api import registry
from evalrunner.utils.errors import UserError, build_unknown_name_error
from evalrunner.utils.paths import get_bundled_directory


class Groups:
    """The config groups of `user_directories` and conf/. A user's file hides the built-in one of the same name."""

    def __init__(self, user_directories: Sequence[Path]) -> None:
        self._user_directories = user_directories
        self._directories = [*user_directories, get_bundled_directory("conf")]

    def list_file_options(self, group: str) -> list[str]:
        """Return the names of the YAML files of `group`."""
        return [path.stem for directory in self._directories for path in (directory / group).glob("*.y*ml")]

    def list_options(self, group: str) -> list[str]:
        """Return the options of `group`: its files and, for `task`, the kinds that other packages register."""
        installed_kinds = registry.find_installed_tasks() if group == "task" else ()
        return sorted({*self.list_file_options(group), *installed_kinds})

    def is_user_option(self, name: str) -> bool:
        """Return whether `name`, which is `group/option`, is a file in one of the user's directories."""
        return any(find_yaml_file(directory, name) for directory in self._user_directories)

    def split_overrides(
        self, overrides: Mapping[str, Yaml], listed_groups: Collection[str]
    ) -> tuple[dict[str, Yaml], dict[str, Yaml]]:
        """Separate the overrides that Hydra applies from those that are applied to its result.

        Args:
            overrides: Values by dotted key.
            listed_groups: The groups in the user's defaults list. Any other group of the user's needs Hydra's `+`.

        Returns:
            The overrides that choose a group's option or set a key under `hydra`, in Hydra's grammar, and the others.
        """
        choices: dict[str, Yaml] = {}
        values: dict[str, Yaml] = {}
        for key, value in overrides.items():
            if key == "geocoder.name" and value in self.list_file_options("geocoder"):
                key = "geocoder"
            group, is_removal = key.lstrip("~"), key.startswith("~")
            if group == "hydra":
                raise UserError("Set Hydra's settings one at a time, as in hydra.run.dir=results.")
            if is_hydra_key(key):
                choices[key] = value
            elif isinstance(value, dict) or not (group in MAPPING_GROUPS or self._is_user_group(group)):
                values[key] = value
            elif not is_removal:
                is_listed = group in MAPPING_GROUPS or group in listed_groups
                choices[group if is_listed else f"+{group}"] = self.validate_option(group, value)
            elif group in MAPPING_GROUPS:
                choices[group] = get_option_after_removal(group)
                values[key] = value  # also removes what the user's files set in the section
            else:
                choices[key] = None
        return choices, values

    def validate_option(self, group: str, option: Yaml) -> str:
        """Return the name of `option`, or raise `UserError` if `group` has no such option."""
        if group == "experiment" and option is None:
            return "none"
        if not self._find_file(f"{group}/{option}") and str(option) not in self.list_options(group):
            raise build_unknown_name_error(group, str(option), self.list_options(group))
        return str(option)

    def expand_sets(
        self, group: str, entries: Yaml, used_options: list[str], parent_sets: tuple[str, ...] = ()
    ) -> list[Yaml]:
        """Return the distinct ids that `entries` stands for.

        Args:
            group: A group whose files are lists, such as `metrics`.
            entries: Ids and names of sets, as a list or a single value.
            used_options: Each expanded set is appended to it, as `group/name`.
            parent_sets: The sets that are being expanded. Within one of them, its name is an id.
        """
        if not isinstance(entries, list):
            entries = [] if entries is None else [entries]
        ids: list[Yaml] = []
        for entry in entries:
            can_be_set = isinstance(entry, str) and entry not in parent_sets
            if can_be_set and (path := self._find_file(f"{group}/{entry}")):
                used_options.append(f"{group}/{entry}")
                members = parse_yaml(path.read_bytes(), path)
                ids += self.expand_sets(group, members, used_options, (*parent_sets, entry))
            else:
                ids.append(entry if isinstance(entry, dict) and "_target_" in entry else str(entry))
        return [entry for index, entry in enumerate(ids) if entry not in ids[:index]]  # a mapping is not hashable

    def _find_file(self, name: str) -> Path | None:
        return next(filter(None, (find_yaml_file(directory, name) for directory in self._directories)), None)

    def _is_user_group(self, key: str) -> bool:
        if not self._user_directories or key in get_field_types(SharedConfig):
            return False
        return bool(self.list_file_options(key))
