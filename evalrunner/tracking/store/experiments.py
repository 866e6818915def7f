"""Finds or creates the MLflow experiment to log to."""

import os
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path

lazy from mlflow import MlflowClient
lazy from mlflow.exceptions import MlflowException

from evalrunner.tracking.naming import build_key
from evalrunner.utils.errors import UserError

# Without this tag, the UI opens an experiment on its page for LLM traces instead of its list of runs.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
MAX_NAME_LENGTH = 500

# Takes a name and the artifact location for a new experiment. Returns its id, or None if it is deleted.
type ExperimentFactory = Callable[[str, str | None], str | None]


def get_environment_experiment_id(name: str | None) -> str | None:
    """Return `MLFLOW_EXPERIMENT_ID`, unless `name` or `MLFLOW_EXPERIMENT_NAME` takes precedence."""
    return None if name or os.environ.get("MLFLOW_EXPERIMENT_NAME") else os.environ.get("MLFLOW_EXPERIMENT_ID")


def resolve_name(
    get_or_create: ExperimentFactory, name: str | None, default_name: str, artifact_root: Path | None
) -> str:
    """Return the id of the experiment to log to, creating it if necessary.

    A deleted experiment still reserves its name and is not restored. The name then gets a numeric suffix.

    Args:
        get_or_create: The access to the store.
        name: The experiment's name. It defaults to `MLFLOW_EXPERIMENT_NAME`.
        default_name: The name if neither is set.
        artifact_root: The parent of a new experiment's artifact directory, or None for the store's default.
    """
    base_name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or default_name
    if base_name.isspace() or len(base_name) > MAX_NAME_LENGTH:
        raise UserError(f"tracking.experiment must not be blank or have over {MAX_NAME_LENGTH} characters.")
    names = chain([base_name], (f"{base_name} ({number})" for number in count(2)))
    experiment_ids = (
        get_or_create(name, (artifact_root / build_key(name)).as_uri() if artifact_root else None) for name in names
    )
    return next(filter(None, experiment_ids))


def find_newest_experiment_id(client: MlflowClient) -> str | None:
    """Return the id of the experiment with the newest run, or None if there is no run."""
    experiment_ids = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(experiment_ids, max_results=1) if experiment_ids else []
    return runs[0].info.experiment_id if runs else None


def get_or_create_experiment(client: MlflowClient, name: str, artifact_location: str | None) -> str | None:
    """Return the id of the experiment `name`, or None if it is deleted."""
    if (experiment := client.get_experiment_by_name(name)) is None:
        try:
            return client.create_experiment(name, artifact_location, EXPERIMENT_TAGS)
        except MlflowException:
            if (experiment := client.get_experiment_by_name(name)) is None:  # or a concurrent process created it first
                raise
    return experiment.experiment_id if experiment.lifecycle_stage == "active" else None
