"""Executes the requests of `protocol.py` in the worker process."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run
lazy from mlflow.exceptions import MlflowException

from evalrunner.tracking.layouts.hierarchy import HierarchyLogger
from evalrunner.tracking.layouts.result_node import ResultNode
from evalrunner.tracking.markdown import build_page_url
from evalrunner.tracking.naming import build_key
from evalrunner.tracking.protocol import FetchRequest, LogRequest, Reply, Request
from evalrunner.tracking.store.connection import Store
from evalrunner.tracking.store.experiments import find_newest_experiment_id
from evalrunner.tracking.store.writer import Writer
from evalrunner.utils.errors import UserError
lazy from evalrunner.tracking.layouts.download import download_results
lazy from evalrunner.tracking.layouts.external_run import log_into_run
lazy from evalrunner.tracking.layouts.series import SeriesLogger

MAX_ERROR_LENGTH = 1000
EXPERIMENT_HINT = "The experiment may belong to another user. Name one of your own with tracking.experiment."


def check_store(store: Store) -> Reply:
    """Execute a `CheckRequest`."""
    experiment_id = find_newest_experiment_id(store.open_client(create=False))
    path = f"experiments/{experiment_id}/runs" if experiment_id else "experiments"
    return Reply(result=build_page_url(path, {"workflowType": "machine_learning"}))  # not the menus for LLM traces


def fetch_results(request: FetchRequest, store: Store) -> Reply:
    """Execute `request`."""
    client, target = store.open_client(create=False), Path(request["directory"])
    return Reply(result=str(download_results(client, request["run_id"], request["step"], request["run_name"], target)))


def log_results(request: LogRequest, store: Store, report_progress: Callable[[Reply], None]) -> Reply:
    """Execute `request`, and pass the replies that precede the final one to `report_progress`."""
    node = ResultNode(Path(request["directory"]), request["record_files"])
    step, run_name = request["step"], request["run_name"]
    user_tags = {build_key(key): value for key, value in request["tags"].items()}
    before_each_run = partial(report_progress, Reply())

    if run_id := request["run_id"]:
        client = store.open_client(create=False)
        run = _get_active_run(client, run_id)
        writer = Writer(lambda: client, run.info.experiment_id, before_each_run)
        log_into_run(writer, run, node, step, run_name, user_tags)
        return Reply(result=run_id)

    writer = store.create_writer(request["experiment"], node.manifest["task"], before_each_run)
    report_progress(Reply(run_count=node.run_count))
    if step is None:
        return Reply(result=HierarchyLogger(writer, user_tags).log_results(node, run_name, request["skip_duplicate"]))
    series_logger = SeriesLogger(writer, run_name or f"{node.manifest['task']} by step", step, user_tags)
    return Reply(result=series_logger.log_results(node), notes=series_logger.notes)


def describe_error(error: Exception, request: Request) -> str:
    """Return the first line of `error`, which executing `request` raised, with a hint if permission was denied."""
    message = (str(error) or repr(error)).splitlines()[0][:MAX_ERROR_LENGTH]
    is_denied = getattr(error, "error_code", None) == "PERMISSION_DENIED"
    if is_denied and request["action"] == "log" and not request["run_id"]:
        return f"{message}\n{EXPERIMENT_HINT}"
    return message


def _get_active_run(client: MlflowClient, run_id: str) -> Run:
    try:
        run = client.get_run(run_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise UserError(
            f"tracking.run_id: there is no run {run_id}. Name the store that has it with tracking.uri."
        ) from None
    if run.info.lifecycle_stage != "active":
        raise UserError(f"tracking.run_id: the run {run_id} is deleted.")
    return run
