"""The artifacts of results that are logged at a step. Each evaluation has a directory, so none overwrites another."""

import re
from pathlib import PurePosixPath

from mlflow import MlflowClient

from evalrunner.tracking.layouts.result_node import ResultNode
from evalrunner.tracking.naming import build_key
from evalrunner.tracking.store.writer import RunLocation, Writer

DIGEST_LENGTH = 8
STEP_DIRECTORY_PATTERN = re.compile(rf"step-(\d+)-[0-9a-f]{{{DIGEST_LENGTH}}}")


def upload_step_artifacts(
    writer: Writer, run: RunLocation, node: ResultNode, step: int, name: str | None = None
) -> str:
    """Upload `node` and its jobs to `run` as one result directory under `name`, and return its artifact path."""
    path = PurePosixPath(_build_parent_path(name), f"step-{step}-{node.digest[:DIGEST_LENGTH]}")
    for part in node.iterate_nodes():
        writer.upload_artifacts(run, part.artifacts, str(path / part.directory.relative_to(node.directory).as_posix()))
    return str(path)


def list_step_directories(client: MlflowClient, run_id: str, name: str | None) -> dict[int, list[str]]:
    """Return, by step, the paths that `upload_step_artifacts` returned for the run `run_id` and `name`."""
    paths_by_step: dict[int, list[str]] = {}
    for artifact in client.list_artifacts(run_id, _build_parent_path(name)):
        if match := STEP_DIRECTORY_PATTERN.fullmatch(PurePosixPath(artifact.path).name):
            paths_by_step.setdefault(int(match[1]), []).append(artifact.path)
    return paths_by_step


def _build_parent_path(name: str | None) -> str:
    return build_key("evalrunner", *filter(None, [name]))
