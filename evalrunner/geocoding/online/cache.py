"""The cache of the online geocoders' responses: one SQLite file, which parallel jobs share."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from evalrunner.utils.errors import UserError

FORMAT_VERSION = 1
APPLICATION_ID = 0x45564743  # "EVGC", which distinguishes this file from other SQLite databases
UNITS_PER_DEGREE = 10**7  # a unit is about a centimetre
LOCK_TIMEOUT_SECONDS = 60

type Point = tuple[int, int]  # latitude and longitude, multiplied by UNITS_PER_DEGREE

# `answers` stores each distinct response once.
_SCHEMA = (
    "CREATE TABLE answers (id INTEGER PRIMARY KEY, json TEXT NOT NULL UNIQUE)",
    """CREATE TABLE points (
        service TEXT NOT NULL, lat INTEGER NOT NULL, lon INTEGER NOT NULL,
        answer INTEGER NOT NULL REFERENCES answers, stored REAL NOT NULL, expires REAL,
        PRIMARY KEY (service, lat, lon)) WITHOUT ROWID""",
    "CREATE INDEX expiring ON points (expires) WHERE expires IS NOT NULL",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class ResponseCache:
    """The responses of one `service`, as JSON strings. They expire after `ttl_seconds`, unless that is None."""

    connection: sqlite3.Connection
    service: str
    ttl_seconds: float | None

    def read(self, points: Sequence[Point]) -> dict[Point, str]:
        """Return the response for each of `points` that is cached."""
        execute = self.connection.execute
        with self.connection:
            execute("BEGIN")
            execute("CREATE TEMP TABLE requested (lat INTEGER, lon INTEGER)")
            self.connection.executemany("INSERT INTO requested VALUES (?, ?)", points)
            # CROSS JOIN fixes the join order, so that a small job does not scan a large cache.
            rows = execute(
                "SELECT lat, lon, answer FROM requested CROSS JOIN points USING (lat, lon) WHERE service = ?",
                (self.service,),
            ).fetchall()
            response_by_id = {
                response_id: execute("SELECT json FROM answers WHERE id = ?", (response_id,)).fetchone()[0]
                for response_id in {response_id for _, _, response_id in rows}
            }
            execute("DROP TABLE requested")
        return {(lat, lon): response_by_id[response_id] for lat, lon, response_id in rows}

    def store(self, responses: Mapping[Point, str]) -> None:
        """Add `responses` in one transaction. A point that is already cached keeps its response."""
        now = time.time()
        expiry_time = None if self.ttl_seconds is None else now + self.ttl_seconds
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            for point, response in responses.items():
                self.connection.execute("INSERT OR IGNORE INTO answers (json) VALUES (?)", (response,))
                self.connection.execute(
                    "INSERT OR IGNORE INTO points SELECT ?, ?, ?, id, ?, ? FROM answers WHERE json = ?",
                    (self.service, *point, now, expiry_time, response),
                )


@contextmanager
def open_cache(path: Path, service: str, ttl_seconds: float | None = None) -> Iterator[ResponseCache]:
    """Open the cache at `path` for `service`, creating the file if needed, and delete all expired responses.

    Raises:
        UserError: If the file is not a cache of a supported version, or if a database or I/O error occurs in the block.
    """
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # coordinates are personal data
        # The journal mode stays the default: WAL is unsafe on network file systems, such as a cluster's home directory.
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute("PRAGMA secure_delete = ON")  # expired responses must not remain in free pages
            _create_schema_if_empty(connection)
            _check_format(connection, path)
            _delete_expired_responses(connection)
            yield ResponseCache(connection, service, ttl_seconds)
    except (sqlite3.Error, OSError) as error:
        raise _build_unusable_cache_error(path, str(error)) from None


def _create_schema_if_empty(connection: sqlite3.Connection) -> None:
    def is_empty() -> bool:
        return not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]

    if is_empty():
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if is_empty():  # another job may have created the schema before this one got the write lock
                for statement in _SCHEMA:
                    connection.execute(statement)


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _build_unusable_cache_error(path, "the file is another program's database")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise UserError(
            f"The geocoder cache {path} has format {version}, and this evalrunner reads up to {FORMAT_VERSION}. "
            "Upgrade evalrunner, set geocoder.cache to another file, or use geocoder=offline."
        )


def _delete_expired_responses(connection: sqlite3.Connection) -> None:
    now = time.time()
    if connection.execute("SELECT count(*) FROM points WHERE expires <= ?", (now,)).fetchone()[0]:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("DELETE FROM points WHERE expires <= ?", (now,))
            connection.execute("DELETE FROM answers WHERE id NOT IN (SELECT answer FROM points)")


def _build_unusable_cache_error(path: Path, reason: str) -> UserError:
    return UserError(
        f"Cannot use {path} as the geocoder cache: {reason}. Set geocoder.cache to another file, or use "
        "geocoder=offline."
    )
