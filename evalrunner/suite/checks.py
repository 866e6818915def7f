"""The checks of a suite's settings that span its data sets. They run before any data set is scored."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from evalrunner.config.suites import SuiteConfig, name_dataset_in_errors
from evalrunner.schema.config import DATASETS_KEY
from evalrunner.task_api.task import Config
from evalrunner.utils.errors import UserError, format_suggestion
lazy from evalrunner.evaluation import unused_settings
lazy from evalrunner.evaluation.synthetic_data import resolve_sample_paths
lazy from evalrunner.inputs.readers.quoted_scores import list_quoted_datasets


def check_suites(suites: Sequence[SuiteConfig]) -> None:
    """Raise `UserError` for a mistake in `suites`, which are one suite or the combinations of a sweep.

    A shared setting must affect some data set that does not override it, and a data set's own must affect that one.
    """
    for suite in suites:
        _check_has_inputs(suite)
    for name in dict.fromkeys(name for suite in suites for name in suite.datasets):
        with name_dataset_in_errors(name):
            own_configs = [_select_origins(suite, name, own=True) for suite in suites if name in suite.datasets]
            unused_settings.check_before_reading(own_configs)
    shared_configs = [_select_origins(suite, name, own=False) for suite in suites for name in suite.datasets]
    unused_settings.check_before_reading(shared_configs)
    for suite in suites:
        _check_quoted_tables(suite)


def _select_origins(suite: SuiteConfig, name: str, own: bool) -> Config:
    """Return the config of `name`, with only its own settings as explicit if `own`, and otherwise only the shared."""
    config = suite.datasets[name]
    origins = {key: origin for key, origin in config.origins.items() if (key in suite.own_keys[name]) == own}
    return replace(config, origins=origins)


def _check_has_inputs(suite: SuiteConfig) -> None:
    for name, config in suite.datasets.items():
        is_explicit = suite.is_saved or "task.sample" in config.origins
        if resolve_sample_paths(config).task.sample is not None and not is_explicit:
            raise UserError(
                f"Data set '{name}' names no input, so simulated data would be scored under its name. "
                f"Set {DATASETS_KEY}.{name}.task.gold and its systems.runs, or its task.sample for simulated data."
            )


def _check_quoted_tables(suite: SuiteConfig) -> None:
    """Raise `UserError` if a row of `systems.quoted` would apply to no data set, or to several."""
    for name, config in suite.datasets.items():
        if config.systems.quoted_dataset is not None:
            raise UserError(f"Data set '{name}': systems.quoted_dataset has no effect. A suite sets it to each name.")
    tables = {name: table for name, config in suite.datasets.items() if (table := config.systems.quoted) is not None}
    quoted_names = {name: list_quoted_datasets(table) for name, table in tables.items()}

    for first, second in combinations([name for name in tables if quoted_names[name] is None], 2):
        if _is_same_table(tables[first], tables[second]):
            raise UserError(
                f"systems.quoted: expected a column `dataset`, because '{first}' and '{second}' share the table. "
                f"Add it, or set the table for one data set with {DATASETS_KEY}.{first}.systems.quoted."
            )
    if suite.is_saved:  # the file does not list the data sets that were removed from its run
        return
    for quoted_name in (name for names in quoted_names.values() for name in names or ()):
        if quoted_name not in suite.datasets and quoted_name not in suite.removed_names:
            raise UserError(
                f"systems.quoted: the column `dataset` has '{quoted_name}', which is not a data set of the suite."
                f"{format_suggestion(quoted_name, suite.datasets)}"
            )


def _is_same_table(first: object, second: object) -> bool:
    return first is second or (isinstance(first, str | list) and first == second)
