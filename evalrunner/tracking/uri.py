"""The URIs of the MLflow store and of its artifacts."""

import os
from pathlib import Path
from urllib.parse import urlsplit
lazy from urllib.request import url2pathname

from evalrunner.schema.config import TrackingConfig

SQLITE_PREFIX = "sqlite:///"
DEFAULT_URI = f"{SQLITE_PREFIX}mlflow.db"


def resolve_store_uri(config: TrackingConfig) -> str:
    """Return `config.uri` if it is set, otherwise `MLFLOW_TRACKING_URI`, otherwise `DEFAULT_URI`."""
    return config.uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI


def parse_sqlite_path(uri: str) -> Path | None:
    """Return the path of the database file that `uri` names, or None if it is not an SQLite URI."""
    if not uri.startswith(SQLITE_PREFIX):
        return None
    return Path(uri.removeprefix(SQLITE_PREFIX).partition("?")[0])


def parse_local_path(uri: str | None) -> Path | None:
    """Return the path in `uri` if it is a `file:` URI or an absolute path, otherwise None."""
    if uri and uri.startswith("file:"):
        return Path(url2pathname(urlsplit(uri).path))
    return Path(uri) if uri and Path(uri).is_absolute() else None
