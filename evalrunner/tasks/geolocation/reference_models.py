"""Train the reference models of `systems.models` on a geolocation task's files."""

import numpy as np
import pyarrow.compute as pc

from evalrunner.geocoding.base import Geocoder
from evalrunner.inputs.coordinates.points import Points
from evalrunner.inputs.discovery.sources import resolve_source
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.metadata.texts import read_text_file
from evalrunner.schema.fields import Input
from evalrunner.task_api.task import Config
from evalrunner.tasks.geolocation.config import GeolocationConfig
from evalrunner.utils.arrays import NO_PLACE, Ints
from evalrunner.utils.errors import UserError
lazy from evalrunner.baselines.models import Corpus, predict_locations


def predict_with_models(
    task: GeolocationConfig, config: Config, geocoder: Geocoder, train: Points, gold: Points, input_log: InputLog
) -> dict[str, Points]:
    """Train the models on `train`, and return their predictions for the items of `gold`, by model name.

    Raises:
        UserError: If `train` or `gold` has no texts, and `task` names no file of texts for it.
    """

    def read_texts(points: Points, setting: Input, key: str) -> list[str]:
        texts = points.texts
        if setting is not None:
            texts = read_text_file(resolve_source(setting, key), points.items, False, input_log, task.per_post)
        if texts is None:
            raise UserError(f"The reference models need texts. Add a column named 'text', or set {key}=FILE.")
        return pc.fill_null(texts, "").to_pylist()

    test_texts = read_texts(gold, task.texts, "task.texts")
    train_texts = read_texts(train, task.train_texts, "task.train_texts")
    corpus = Corpus(train_texts, train.lat, train.lon, _find_city_codes(train, geocoder))
    predictions = predict_locations(config.systems.models, corpus, test_texts, config.seed)
    return {name: Points.from_coordinates(gold.items, lat, lon) for name, (lat, lon) in predictions.items()}


def _find_city_codes(points: Points, geocoder: Geocoder) -> Ints:
    places, (rows,) = geocoder.locate([points])
    return places.levels["city"].codes[rows] if "city" in places.levels else np.full(len(rows), NO_PLACE)
