"""Rejects a launcher that would violate the usage policy of the public Nominatim server."""

from collections.abc import Sequence
from typing import cast

from evalrunner.config.composer import Composer, Overrides
from evalrunner.geocoding.factory import make_geocoder, resolve_geocoder_target
from evalrunner.geocoding.online.nominatim import POLICY_URL, Nominatim
from evalrunner.runner.jobs.launcher import LAUNCHER_OVERRIDES
from evalrunner.task_api.task import Config
from evalrunner.utils.errors import UserError

SINGLE_MACHINE_LAUNCHERS = (
    "hydra._internal.core_plugins.basic_launcher.BasicLauncher",
    "hydra_plugins.hydra_joblib_launcher.joblib_launcher.JoblibLauncher",
    "hydra_plugins.hydra_submitit_launcher.submitit_launcher.LocalLauncher",
)


def check_launcher(composer: Composer, overrides: Overrides, configs: Sequence[Config]) -> None:
    """Raise UserError if one of `configs` uses the public Nominatim and the launcher may use several machines."""
    if not any(map(_uses_public_nominatim, configs)):
        return
    launcher_target = composer.compose_launcher_config(overrides, LAUNCHER_OVERRIDES).hydra.launcher._target_
    if launcher_target not in SINGLE_MACHINE_LAUNCHERS:
        raise UserError(
            f"hydra/launcher: {launcher_target.rpartition('.')[2]} may run jobs on several machines, which the public "
            f"Nominatim's usage policy forbids ({POLICY_URL}). Use hydra/launcher=joblib, name your own server with "
            "geocoder.url, or use geocoder=offline."
        )


def _uses_public_nominatim(config: Config) -> bool:
    if "geocoder" not in config.task.uses or not (config.granularities or config.systems.models):
        return False
    target = resolve_geocoder_target(config.geocoder)
    if not (isinstance(target, type) and issubclass(target, Nominatim)):
        return False
    return cast(Nominatim, make_geocoder(config.geocoder)).is_public
