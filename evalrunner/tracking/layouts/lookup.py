"""Finds the runs of results that this or an earlier version has logged."""

import re
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run, ViewType
lazy from mlflow.exceptions import MlflowException

from evalrunner.storage.directory import read_manifest
from evalrunner.storage.jobs import Job, read_jobs
from evalrunner.storage.manifest import MANIFEST_FILE
from evalrunner.tracking.layouts.result_node import ResultNode, compute_results_digest
from evalrunner.tracking.records import PARENT_TAG
from evalrunner.tracking.store.writer import Writer
from evalrunner.utils.errors import UserError

DIGEST_TAG = "results_digest"
JOB_TAG = "job"  # the name of a job's directory
VERSIONS_WITHOUT_DIGEST_TAG = re.compile(r"0\.[12]\.")


def build_identity_tags(node: ResultNode) -> dict[str, str]:
    """Return the tags that `find_logged_runs` searches for. A copy of `node` under another name has other tags."""
    return {DIGEST_TAG: f"{node.digest}-{zlib.crc32(ascii(node.directory.name).encode()):08x}"}


def find_logged_runs(writer: Writer, node: ResultNode) -> list[Run]:
    """Return the top-level runs of the experiment of `writer` that `node` was completely or partly logged to."""
    experiment_id, digest = writer.experiment_id, build_identity_tags(node)[DIGEST_TAG]
    runs = (
        search_runs(writer.client, experiment_id, DIGEST_TAG, digest) if writer.may_have_tag(DIGEST_TAG, digest) else []
    )
    if any(VERSIONS_WITHOUT_DIGEST_TAG.match(str(part.manifest["version"])) for part in node.iterate_nodes()):
        runs += [
            run
            for run in search_runs(writer.client, experiment_id, "level", node.level)
            if run.data.tags.keys().isdisjoint({DIGEST_TAG, PARENT_TAG})
            and run.data.tags.get("signature") == node.manifest.get("signature")
            and _compute_logged_digest(writer.client, run) == node.digest
        ]
    return runs


def search_runs(
    client: MlflowClient, experiment_id: str, tag: str, value: str, include_deleted: bool = False
) -> list[Run]:
    """Return all runs of the experiment whose `tag` is `value`, the oldest first. `value` must contain no quote."""
    view_type = ViewType.ALL if include_deleted else ViewType.ACTIVE_ONLY
    runs: list[Run] = []
    page_token = None
    while True:
        page = client.search_runs([experiment_id], f"tags.{tag} = '{value}'", view_type, page_token=page_token)
        runs += page
        if not (page_token := page.token):
            return runs[::-1]


def list_children(client: MlflowClient, run: Run, include_deleted: bool = False) -> list[Run]:
    """Return the child runs of `run`, the oldest first."""
    return search_runs(client, run.info.experiment_id, PARENT_TAG, run.info.run_id, include_deleted)


def find_job_runs(client: MlflowClient, run: Run, jobs: Sequence[Job]) -> dict[str, Run]:
    """Return the child of the sweep or suite `run` for each of `jobs` that has one, by the name of its directory."""
    children = list_children(client, run, include_deleted=True)
    names = [child.data.tags.get(JOB_TAG) for child in children]
    if not any(names) and len(children) == len(jobs):  # 0.1.0 set no such tag, and logged the jobs in their order
        names = [job.folder for job in jobs]
    return {
        name: child
        for name, child in zip(names, children, strict=True)
        if name and child.info.lifecycle_stage == "active"
    }


def _compute_logged_digest(client: MlflowClient, run: Run) -> str:
    """Return the digest of the results among the artifacts of `run`, or "" if it has no readable manifest."""
    try:
        with tempfile.TemporaryDirectory() as directory:
            client.download_artifacts(run.info.run_id, MANIFEST_FILE, directory)
            manifest = read_manifest(Path(directory))
            jobs = read_jobs(Path(directory), manifest)
    except MlflowException, OSError, UserError:
        return ""
    job_runs = find_job_runs(client, run, jobs) if jobs else {}
    job_digests = {
        job.folder: _compute_logged_digest(client, job_runs[job.folder])
        for job in jobs
        if not job.error and job.folder in job_runs
    }
    return compute_results_digest(manifest, jobs, job_digests)
