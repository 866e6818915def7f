"""Composes YAML files with Hydra's loader, and records each file's content. Hydra's global instance is not used."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import IConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.default_element import ResultDefault
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evalrunner.config.yaml_files import to_container
from evalrunner.config.yaml_source import BUILT_IN_PROVIDER, USER_PROVIDER, YamlSource
from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import get_bundled_directory

USER_CONFIG_NAME = "evalrunner_user_config"  # the name of the user's main file in Hydra's config store
NO_SWEEPER_REASON = "evalrunner runs every combination itself, and has no score for a sweeper to optimise"
# A sentence to append to an error of Hydra's, by a fragment of its message.
ERROR_HINTS = {
    "Could not find 'hydra/launcher": (
        'Launchers are extras: in the checkout, run pip install ".[joblib]" or ".[slurm]".'
    ),
    "sweeper": f"Of the sweeper's settings, only `params` is supported: {NO_SWEEPER_REASON}.",
}


@dataclass
class Composition:
    """A config that Hydra composed, and its sources.

    Args:
        merged: The composed config, with the section `hydra`.
        built_in_files: The content of each file of conf/ that was merged, in order.
        user_files: The content of each of the user's files that was merged, in order.
        option_settings: For each group, the settings that its chosen option has in the group's section.
    """

    merged: DictConfig = field(default_factory=OmegaConf.create)
    built_in_files: list[dict[str, Yaml]] = field(default_factory=list)
    user_files: list[dict[str, Yaml]] = field(default_factory=list)
    option_settings: dict[str, dict[str, Yaml]] = field(default_factory=dict)

    def get_option(self, group: str) -> str:
        """Return the name of the chosen option of `group`."""
        return self.merged.hydra.runtime.choices[group]


class Loader(ConfigLoaderImpl):
    """Hydra's config loader, for the user's directories and conf/.

    Args:
        user_directories: The directories to search before conf/.
        merge_order: The groups and files to merge after all others, in this order.
    """

    def __init__(self, user_directories: Sequence[Path], merge_order: Sequence[str] = ()) -> None:
        search_path = ConfigSearchPathImpl()  # Hydra takes the first match
        search_path.append("hydra", "pkg://hydra.conf")
        for directory in user_directories:
            search_path.append(USER_PROVIDER, f"{YamlSource.scheme()}://{directory}")
        search_path.append(BUILT_IN_PROVIDER, f"{YamlSource.scheme()}://{get_bundled_directory('conf')}")
        search_path.append("schema", "structured://")
        Plugins.instance()  # registers the launchers
        setup_globals()
        super().__init__(search_path)
        self._merge_order = merge_order
        self._composition = Composition()

    def compose(self, config_name: str, arguments: Sequence[str]) -> Composition:
        """Compose the primary config `config_name` with `arguments`, which are overrides in Hydra's grammar."""
        self._composition = composition = Composition()
        try:
            composition.merged = self.load_configuration(config_name, list(arguments), RunMode.RUN)
        except (HydraException, OmegaConfBaseException, RecursionError, ValueError) as error:
            raise UserError(_format_hydra_error(error)) from None
        finally:
            self._composition = Composition()  # a launcher also loads configs, which must not be added to this one
        return composition

    def _compose_config_from_defaults_list(self, defaults: list[ResultDefault], repo: IConfigRepository) -> DictConfig:
        return super()._compose_config_from_defaults_list(sorted(defaults, key=self._get_merge_index), repo)

    def _get_merge_index(self, default: ResultDefault) -> int:
        """Return the index in `merge_order` of the file, of its group or of the file that includes it, or else -1."""
        path = default.config_path or ""
        for index, name in enumerate(self._merge_order):
            is_included = default.parent == name and name != USER_CONFIG_NAME
            if path == name or path.startswith(f"{name}/") or is_included:
                return index
        return -1

    def _load_single_config(self, default: ResultDefault, repo: IConfigRepository) -> ConfigResult:
        result = super()._load_single_config(default, repo)
        is_user_file = result.provider == USER_PROVIDER or default.config_path == USER_CONFIG_NAME
        if is_user_file or result.provider == BUILT_IN_PROVIDER:
            content = _remove_defaults_lists(to_container(result.config))
            files = self._composition.user_files if is_user_file else self._composition.built_in_files
            files.append(content)
            group = (default.config_path or "").partition("/")[0]
            if isinstance(content.get(group), dict):
                self._composition.option_settings.setdefault(group, {}).update(content[group])
        return result


def _remove_defaults_lists(settings: Yaml) -> Yaml:
    """Return `settings` without the key `defaults` at any depth. Hydra leaves it in the package of its file."""
    if not isinstance(settings, dict):
        return settings
    return {key: _remove_defaults_lists(value) for key, value in settings.items() if key != "defaults"}


def _format_hydra_error(error: Exception) -> str:
    message = str(error).split("\nConfig search path")[0].strip() or str(error.__cause__)
    hints = [hint for fragment, hint in ERROR_HINTS.items() if fragment in message]
    return "\n".join([message.replace(f"'{USER_CONFIG_NAME}'", "your config"), *hints])
