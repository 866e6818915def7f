"""The config source through which Hydra reads conf/ and the user's directories. Importing it registers it."""

import builtins
import json
from pathlib import Path

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from evalrunner.config.yaml_files import find_yaml_file, parse_yaml
from evalrunner.task_api import registry
from evalrunner.utils.errors import UserError

BUILT_IN_PROVIDER = "main"  # the provider of conf/ in Hydra's search path
USER_PROVIDER = "user"  # the provider of each --config-dir
HEADER_BYTE_COUNT = 512  # the length of the prefix in which Hydra looks for `# @package`


class YamlSource(FileConfigSource):
    """A config directory, read with `parse_yaml`. In conf/, each installed kind of task is an option of `task`."""

    @staticmethod
    def scheme() -> str:
        return "evalrunner"

    def is_config(self, config_path: str) -> bool:
        # The user's config.yaml extends the built-in one, and must not hide it.
        if self.provider == USER_PROVIDER and config_path.removesuffix(".yaml") == "config":
            return False
        return bool(find_yaml_file(Path(self.path), config_path) or self._get_installed_kind(config_path))

    def list(self, config_path: str, results_filter: ObjectType | None) -> builtins.list[str]:
        names = [name.removesuffix(".yml") for name in super().list(config_path, results_filter)]
        if self.provider == BUILT_IN_PROVIDER and config_path == "task":
            names.extend(registry.find_installed_tasks())
        return names

    def load_config(self, config_path: str) -> ConfigResult:
        path = find_yaml_file(Path(self.path), config_path)
        data = path.read_bytes() if path else json.dumps({"kind": self._get_installed_kind(config_path)}).encode()
        content = parse_yaml(data, path)
        if not isinstance(content, dict | list | None):
            raise UserError(f"{path}: expected settings, as in `key: value`, got a single value.")
        header = self._get_header_dict(data[:HEADER_BYTE_COUNT].decode("utf-8-sig", errors="replace"))
        # An experiment sets keys of every group, so `# @package _global_` is its default.
        if config_path.startswith("experiment/") and header["package"] is None:
            header["package"] = "_global_"
        config = OmegaConf.create({} if content is None else content)
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)

    def _get_installed_kind(self, config_path: str) -> str | None:
        """Return the kind of task that `config_path` names as `task/KIND`, if another package registers it."""
        group, _, name = config_path.removesuffix(".yaml").partition("/")
        is_installed = (
            self.provider == BUILT_IN_PROVIDER and group == "task" and name in registry.find_installed_tasks()
        )
        return name if is_installed else None


SourcesRegistry.instance().register(YamlSource)
