"""Validates `systems.models`, and fills in the defaults from conf/systems/local.yaml."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import yaml

from evalrunner.utils.errors import UserError, build_unknown_name_error
from evalrunner.utils.paths import get_bundled_directory

INTEGER_SETTINGS = {"cell_users", "clusters", "min_city_users", "min_word_users"}
NULLABLE_SETTINGS = {"cell_users", "clusters"}  # null scales them with the number of training users


@dataclass(frozen=True)
class ModelSpec:
    """A kind of model, with a value for every setting of that kind."""

    kind: str
    settings: Mapping[str, float | None]

    @property
    def uses_cities(self) -> bool:
        """Whether the predictions depend on the training users' cities."""
        return self.kind in ("city_naive_bayes", "city_linear_svm")

    @property
    def uses_seed(self) -> bool:
        """Whether the predictions depend on the seed."""
        return self.kind not in ("grid_language_model", "city_naive_bayes")


def parse_model_specs(models: Mapping[str, Mapping[str, object]]) -> dict[str, ModelSpec]:
    """Return the complete settings of each of `models`, or raise `UserError` for an invalid one."""
    defaults_by_kind = _load_default_settings()
    return {name: _parse_model_spec(name, settings, defaults_by_kind) for name, settings in models.items()}


def _load_default_settings() -> dict[str, dict[str, object]]:
    """Return the default settings of each kind of model."""
    path = get_bundled_directory("conf") / "systems" / "local.yaml"
    models = yaml.safe_load(path.read_text(encoding="utf-8"))["models"]
    return {settings.pop("kind"): settings for settings in models.values()}


def _parse_model_spec(name: str, settings: object, defaults_by_kind: Mapping[str, Mapping[str, object]]) -> ModelSpec:
    if not isinstance(settings, Mapping) or "kind" not in settings:
        raise UserError(
            f"systems.models.{name} needs settings with a kind, got {settings!r}. "
            f"Choose from: {', '.join(defaults_by_kind)}."
        )
    overrides = dict(settings)
    kind = str(overrides.pop("kind"))
    if kind not in defaults_by_kind:
        raise build_unknown_name_error(f"{name} model kind", kind, defaults_by_kind)
    defaults = defaults_by_kind[kind]
    for key in overrides:
        if key not in defaults:
            raise build_unknown_name_error(f"{name} setting", str(key), defaults)
    return ModelSpec(kind, {key: _parse_setting(name, key, value) for key, value in {**defaults, **overrides}.items()})


def _parse_setting(model_name: str, key: str, value: object) -> float | None:
    if value is None and key in NULLABLE_SETTINGS:
        return None
    # A non-numeric value becomes NaN, which fails every comparison below.
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
    if key in INTEGER_SETTINGS:
        is_valid = 0 < number < math.inf and number == int(number)
        expected = "a positive integer or null" if key in NULLABLE_SETTINGS else "a positive integer"
    elif key == "word_share":
        is_valid = 0 < number <= 1
        expected = "a number above 0 and at most 1"
    else:
        is_valid = 1e-12 <= number <= 1e12  # beyond these limits, the scores can overflow
        expected = "a number from 1e-12 to 1e12"
    if not is_valid:
        raise UserError(f"systems.models.{model_name}.{key} must be {expected}, got {value!r}.")
    return int(number) if key in INTEGER_SETTINGS else float(number)
