"""A disk cache of the models' predictions, keyed by a digest of everything that affects them.

An entry is a SHA-256 checksum, followed by all latitudes and then all longitudes.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from evalrunner.baselines.models.corpus import Coordinates, Corpus, renumber_cities
from evalrunner.baselines.models.settings import ModelSpec
from evalrunner.geometry import geometric_median, sphere
from evalrunner.utils.console import logger
from evalrunner.utils.paths import get_cache_directory
from evalrunner.version import __version__

CHECKSUM_SIZE = hashlib.sha256().digest_size
COORDINATE_DTYPE = "<f8"


class PredictionCache:
    """The cached predictions for one training `corpus`, one list of `test_texts` and one `seed`."""

    def __init__(self, corpus: Corpus, test_texts: Sequence[str], seed: int) -> None:
        self._common_key = [
            __version__,
            *map(version, ["numpy", "scipy", "scikit-learn"]),
            _hash_source_code(),  # a checkout can change without a new version
            _hash_chunks(np.asarray(degrees, dtype=float).tobytes() for degrees in (corpus.lat, corpus.lon)),
            _hash_texts(corpus.texts),
            _hash_texts(test_texts),
        ]
        self._cities_digest = _hash_chunks([renumber_cities(corpus.cities).tobytes()])
        self._seed = int(seed)

    def get_or_compute(self, spec: ModelSpec, compute: Callable[[], Coordinates]) -> Coordinates:
        """Return the cached predictions of `spec`, or call `compute` and cache them. Concurrent jobs call it once."""
        path = self._get_entry_path(spec)
        if (predictions := _read_entry(path)) is not None:
            return predictions
        with _lock_entry(path):
            predictions = _read_entry(path)  # the previous holder of the lock may have written it
            if predictions is None:
                predictions = compute()
                _write_entry(path, predictions)
            return predictions

    def _get_entry_path(self, spec: ModelSpec) -> Path:
        cities_digest = self._cities_digest if spec.uses_cities else None
        seed = self._seed if spec.uses_seed else None
        key = json.dumps([self._common_key, spec.kind, spec.settings, cities_digest, seed], sort_keys=True)
        return get_cache_directory() / "models" / _hash_chunks([key.encode()])


def _hash_source_code() -> str:
    paths = [*sorted(Path(__file__).parent.glob("*.py")), Path(geometric_median.__file__), Path(sphere.__file__)]
    return _hash_chunks(path.read_bytes() for path in paths)


def _hash_texts(texts: Iterable[str]) -> str:
    return _hash_chunks(text.encode(errors="surrogatepass") for text in texts)


def _hash_chunks(chunks: Iterable[bytes]) -> str:
    """Return the SHA-256 of `chunks`. Each is prefixed with its length, so that their boundaries count."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(len(chunk).to_bytes(8) + chunk)
    return digest.hexdigest()


@contextmanager
def _lock_entry(path: Path) -> Iterator[None]:
    """Hold the lock of the entry at `path`, or proceed without it if the directory is not writable."""
    with ExitStack() as stack:
        with suppress(OSError):  # `_write_entry` warns about it
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(path.with_suffix(".lock"))
            try:
                stack.enter_context(lock.acquire(timeout=0))
            except Timeout:
                logger.info("Waiting for another job that is training the same model")
                stack.enter_context(lock.acquire())
        yield


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _read_entry(path: Path) -> Coordinates | None:
    """Return the predictions at `path`, or None if the file is missing or corrupt."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:CHECKSUM_SIZE], content[CHECKSUM_SIZE:]
    if checksum != _compute_checksum(path, payload):
        return None
    lat, lon = np.frombuffer(payload, COORDINATE_DTYPE).reshape(2, -1).astype(float)
    return lat, lon


def _write_entry(path: Path, predictions: Coordinates) -> None:
    payload = np.array(predictions, COORDINATE_DTYPE).tobytes()
    temporary_path = path.with_suffix(".part")
    try:
        temporary_path.write_bytes(_compute_checksum(path, payload) + payload)
        temporary_path.replace(path)
    except OSError as error:
        logger.warning("The model's predictions are not cached: %s", error)
