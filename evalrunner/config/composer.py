"""Composes a `Config` from conf/, the user's YAML files and the overrides. Later sources override earlier ones."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evalrunner.config import helper_keys, hydra_settings, origins, removal, task_settings, user_file
from evalrunner.config.groups import Groups
from evalrunner.config.loader import USER_CONFIG_NAME, Composition, Loader
from evalrunner.config.overrides import is_hydra_key
from evalrunner.config.validation import (
    get_field_types,
    get_first_line,
    iter_keys,
    parse_numeric_strings,
    validate_config,
)
from evalrunner.config.yaml_files import LIST_GROUPS, MAPPING_GROUPS, flatten_sections, get_default_option, to_container
from evalrunner.schema.config import DATASETS_KEY, SECTIONS, GeocoderConfig, Origin, SharedConfig
from evalrunner.schema.fields import Yaml
from evalrunner.task_api import registry
from evalrunner.task_api.task import Config, Task
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError
from evalrunner.utils.imports import extend_import_path
from evalrunner.utils.interpolation import escape_interpolations, escape_new_interpolations

Overrides = Mapping[str, Yaml]  # values by dotted key. A key that starts with ~ removes the setting
OPTION_IDENTITY_KEYS = ("tracking.enabled", "geocoder._target_", "geocoder.name")  # they distinguish a group's options

_built_in_compositions: dict[tuple[str, ...], Composition] = {}  # of conf/ alone, by their arguments


class Composer:
    """Composes configs from one set of YAML files. A sweep uses one composer for all its jobs.

    Args:
        config_dirs: The values of --config-dir: directories laid out like conf/, which take precedence over it.
        config_name: The value of --config-name. By default it is config.yaml in `config_dirs`, if there is one.

    Raises:
        UserError: If a directory or the file does not exist, or the file is invalid.
    """

    def __init__(self, config_dirs: Sequence[str | Path] = (), config_name: str | Path | None = None) -> None:
        self.user_directories = [Path(directory).expanduser().absolute() for directory in config_dirs]
        for directory in self.user_directories:
            if not directory.is_dir():
                raise UserError(f"--config-dir: there is no directory {directory}.")
        self.groups = Groups(self.user_directories)
        path = user_file.find_user_file(config_name, self.user_directories)
        self.user_file = user_file.register_user_file(path, self.groups.list_file_options) if path else None
        self._primary_config_name = USER_CONFIG_NAME if self.user_file else "config"
        self._merge_order = self.user_file.merge_order if self.user_file else []
        self._file_choices = self.user_file.choices if self.user_file else {}
        self.loader = Loader(self.user_directories, self._merge_order)
        for group in MAPPING_GROUPS:
            if group in self._file_choices:
                self.groups.validate_option(group, self._file_choices[group])
        self._compositions: dict[tuple[str, ...], Composition] = {}
        self._resolver_cache: dict[str, Yaml] = {}  # gives ${now:...} one value in all jobs of a sweep

    @property
    def has_complete_file(self) -> bool:
        """Whether the user's main file lists every setting, as a result directory's config.yaml does."""
        return self.user_file is not None and self.user_file.is_complete

    def compose(
        self,
        overrides: Overrides,
        base: Overrides | None = None,
        mode: RunMode | None = None,
        file_keys: Collection[str] = (),
    ) -> Config:
        """Return the validated config of one evaluation, or raise `UserError`. `suites.py` applies `datasets`.

        Args:
            overrides: The settings from the command line or the Python API.
            base: A run's saved settings. They override the YAML files, and `overrides` overrides them.
            mode: Selects `hydra.run.dir` or `hydra.sweep.dir` as the default of `out`. With None, neither is.
            file_keys: The keys of `overrides` that come from a file, as a data set's settings do.
        """
        choices, values = self.groups.split_overrides(overrides, self._merge_order)
        composition = self.load_composition(overrides)
        self._check_choices_take_effect(choices)
        merged = OmegaConf.masked_copy(composition.merged, [str(key) for key in composition.merged if key != "hydra"])
        base_values = escape_new_interpolations(dict(base or {}))
        _apply_overrides(merged, base_values | self._get_option_values(choices, composition) | values, composition)
        settings = to_container(merged)
        _check_mandatory_values(composition, overrides)
        _check_sections(settings)

        kind, task_class = self._resolve_task_class(merged)
        task_name = settings["task"].get("name") or self._get_default_task_name(kind, choices, composition)
        settings["task"] |= {"kind": kind, "name": task_name}
        settings["geocoder"]["name"] = settings["geocoder"].get("name") or composition.get_option("geocoder")
        task_defaults = task_settings.get_task_defaults(task_class)
        yaml_origin = Origin.SAVED if self.has_complete_file else Origin.YAML
        setting_origins = origins.find_origins(settings, overrides, composition, task_defaults, yaml_origin, file_keys)
        settings["task"] = escape_interpolations(task_defaults) | settings["task"]

        config_name = self.user_file.path.stem if self.user_file else "config"
        settings["hydra"] = hydra_settings.build_job_settings(composition, config_name, overrides)
        hydra_directory = hydra_settings.pop_output_directory(settings["hydra"], mode)
        if hydra_directory is not None and "out" not in values:
            _set_output_directory(settings, hydra_directory)

        has_suite_key = DATASETS_KEY in settings and not helper_keys.is_referenced(DATASETS_KEY, overrides, composition)
        suite_keys = [DATASETS_KEY] if has_suite_key else []
        helpers = helper_keys.find_helper_keys(
            settings,
            values,
            composition,
            is_setting=lambda key: key in suite_keys or _is_setting(key, task_class, settings),
            list_known_keys=lambda: list_setting_keys(task_class),
        )
        settings = self._resolve_interpolations(settings, helpers + suite_keys)
        self._expand_sets(settings)
        return _build_config(settings, task_class, setting_origins)

    def select_values(self, overrides: Overrides) -> dict[str, Yaml]:
        """Return the `overrides` that set or remove a value, as opposed to those that choose a group's option."""
        return self.groups.split_overrides(overrides, self._merge_order)[1]

    def load_composition(self, overrides: Overrides) -> Composition:
        """Return Hydra's composition for those `overrides` that choose a group's option or set a key under `hydra`."""
        choices, _ = self.groups.split_overrides(overrides, self._merge_order)
        arguments = tuple(key if key.startswith("~") else f"{key}={option}" for key, option in choices.items())
        # The user's files can change between two composers, and Hydra's settings can read the environment.
        is_built_in = not (self.user_directories or self.user_file or any(map(is_hydra_key, choices)))
        compositions = _built_in_compositions if is_built_in else self._compositions
        if arguments not in compositions:
            composition = self.loader.compose(self._primary_config_name, arguments)
            hydra_settings.check_supported_settings(composition, choices)
            compositions[arguments] = composition
        return compositions[arguments]

    def compose_launcher_config(self, overrides: Overrides, hydra_overrides: Mapping[str, str]) -> DictConfig:
        """Return the config for a Hydra launcher: all of `hydra`, and the other settings, which it may refer to.

        Args:
            overrides: The overrides that all jobs share.
            hydra_overrides: Further values of keys under `hydra`, in Hydra's grammar. They are not checked.
        """
        applied = self.load_composition(overrides).merged.hydra.overrides
        arguments = [*applied.task, *applied.hydra, *map("=".join, hydra_overrides.items())]
        composition = self.loader.compose(self._primary_config_name, arguments)
        _apply_overrides(composition.merged, self.select_values(overrides), composition)
        return composition.merged

    def _check_choices_take_effect(self, choices: Overrides) -> None:
        """Raise `UserError` for a task or an experiment that a user file with every setting would override."""
        if not (self.user_file and self.user_file.is_complete):
            return
        for group in ("task", "experiment"):
            if choices.get(group, "none") not in ("none", self._file_choices.get(group)):
                raise UserError(
                    f"{group}={choices[group]} has no effect: {self.user_file.path} lists every setting. "
                    "Override single keys instead."
                )

    def _get_option_values(self, choices: Overrides, composition: Composition) -> dict[str, Yaml]:
        """Return the `OPTION_IDENTITY_KEYS` of the options in `choices`, which the user file must not override."""
        if not self.user_file:
            return {}
        values = {}
        for key in OPTION_IDENTITY_KEYS:
            group, _, name = key.partition(".")
            option_settings = composition.option_settings.get(group, {})
            if group in choices and name in option_settings:
                values[key] = option_settings[name]
        return values

    def _resolve_task_class(self, merged: DictConfig) -> tuple[str, type[Task]]:
        with _translate_errors():
            kind, target = merged.task.get("kind"), merged.task.get("_target_")
        with extend_import_path(self.user_directories):
            return task_settings.resolve_task_class(kind, target)

    def _get_default_task_name(self, kind: str, choices: Overrides, composition: Composition) -> str:
        """Return the name of the task's option, or `kind` if that option is only the default under another kind."""
        option = composition.get_option("task")
        is_explicit = "task" in choices or "task" in self._file_choices or option != get_default_option("task")
        option_files = composition.built_in_files[1:]  # the first is conf/config.yaml
        has_same_kind = any(flatten_sections(file).get("task.kind") == kind for file in option_files)
        return option if is_explicit or has_same_kind else kind.rpartition(":")[2]

    def _resolve_interpolations(self, settings: dict[str, Yaml], helpers: Sequence[str]) -> dict[str, Yaml]:
        """Return `settings` with its interpolations resolved, and without the helper keys `helpers`."""
        if "${" in str(settings):
            with _translate_errors():
                root = OmegaConf.create(hydra_settings.rewrite_hydra_references(settings))
                if self._resolver_cache:
                    OmegaConf.set_cache(root, self._resolver_cache)
                settings = {key: to_container(root[key], resolve=True) for key in settings if key not in helpers}
                self._resolver_cache = OmegaConf.get_cache(root)
        for key in helpers:
            section, _, name = key.rpartition(".")
            (settings[section] if section else settings).pop(name, None)
        return settings

    def _expand_sets(self, settings: dict[str, Yaml]) -> None:
        """Replace the names of sets in `settings` by their ids, and warn if no file of --config-dir was used."""
        used_options = [f"{group}/{option}" for group, option in settings["hydra"]["runtime"]["choices"].items()]
        for group in LIST_GROUPS:
            settings[group] = self.groups.expand_sets(group, settings[group], used_options)
        if self.user_directories and not self.user_file and not any(map(self.groups.is_user_option, used_options)):
            logger.warning("No YAML of --config-dir is in use. Choose a file, as in task=NAME or --config-name NAME.")


def list_setting_keys(*task_classes: type[Task]) -> list[str]:
    """Return the dotted keys of the shared settings, the built-in tasks and `task_classes`."""
    classes = [*task_classes, *map(registry.get_task_class, registry.BUILT_IN_TASKS)]
    task_keys = (key for task_class in classes for key in iter_keys(task_class, "task."))
    return list(dict.fromkeys(["task", *task_keys, *iter_keys(SharedConfig), "experiment", DATASETS_KEY]))


def _apply_overrides(settings: DictConfig, values: Overrides, composition: Composition) -> None:
    OmegaConf.set_struct(settings, False)
    for key, value in values.items():
        with _translate_errors(key):
            if key.startswith("~"):
                removal.remove_setting(settings, key[1:], value, composition)
            else:
                # A section is merged, while any other mapping, such as that of the runs, is replaced.
                OmegaConf.update(settings, key, value, merge=key in SECTIONS)


def _check_mandatory_values(composition: Composition, overrides: Overrides) -> None:
    """Raise `UserError` for a value that is still Hydra's `???`, which a default would silently replace."""
    sources = [*composition.user_files, overrides]
    values = {key: value for source in sources for key, value in flatten_sections(source).items()}
    for key, value in values.items():
        if value == "???":
            raise UserError(f"{key} is ???, so it must be set, as in {key}=...")


def _check_sections(settings: Mapping[str, Yaml]) -> None:
    """Check the two sections that are read before validation."""
    for section in ("task", "geocoder"):
        if not isinstance(settings[section], dict):
            raise UserError(f"{section}: expected an option's name or a mapping of settings, got {settings[section]}.")


def _set_output_directory(settings: dict[str, Yaml], hydra_directory: Yaml) -> None:
    if settings["out"] not in (None, hydra_directory):
        raise UserError(
            f"`out` ({settings['out']}) and hydra.run.dir or hydra.sweep.dir ({hydra_directory}) both name the "
            "output directory. Keep one of them."
        )
    settings["out"] = hydra_directory


def _is_setting(key: str, task_class: type[Task], settings: Mapping[str, Yaml]) -> bool:
    """Return whether `key` is a shared setting, a setting of any kind of task, or an argument of a custom geocoder."""
    section, _, name = key.partition(".")
    if section == "task":
        return name in get_field_types(task_class) or bool(registry.list_kinds_with_setting(name))
    if section == "geocoder" and not str(settings[section].get("_target_")).startswith("evalrunner."):
        return True  # it is checked against the signature of the user's class later
    section_type = get_field_types(SharedConfig).get(section)
    if not name:
        return section_type is not None
    return isinstance(section_type, type) and is_dataclass(section_type) and name in get_field_types(section_type)


def _build_config(settings: dict[str, Yaml], task_class: type[Task], setting_origins: dict[str, Origin]) -> Config:
    """Validate the resolved `settings`, and convert them to a `Config`."""
    hydra, task_values, geocoder = settings.pop("hydra"), settings.pop("task"), settings["geocoder"]
    custom_arguments = {key: geocoder.pop(key) for key in list(geocoder) if key not in get_field_types(GeocoderConfig)}
    shared = validate_config(SharedConfig, settings)
    shared.systems.models = parse_numeric_strings(shared.systems.models)
    shared.geocoder.options = parse_numeric_strings(shared.geocoder.options | custom_arguments)
    task = task_settings.build_task(task_class, task_values, setting_origins)
    config = Config(**vars(shared), task=task, origins=setting_origins, hydra=hydra)
    task.check(config)
    return config


@contextmanager
def _translate_errors(key: str = "") -> Iterator[None]:
    """Raise OmegaConf's errors as a `UserError` that names `key`, or else the key that OmegaConf reports."""
    try:
        yield
    except (OmegaConfBaseException, TypeError, ValueError) as error:
        subject = key or getattr(error, "full_key", None) or "The settings"
        is_hydra_error = "'hydra." in str(error)
        hint = " docs/reference/configuration.md lists what ${hydra:...} can read." if is_hydra_error else ""
        raise UserError(f"{subject}: {get_first_line(error)}{hint}") from None
