"""Reference geolocation models, re-implemented from the descriptions of Mourad et al. 2019."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from evalrunner.baselines.models.cache import PredictionCache
from evalrunner.baselines.models.corpus import Coordinates, Corpus
from evalrunner.baselines.models.settings import ModelSpec, parse_model_specs
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError
lazy from evalrunner.baselines.models.training import Trainer


def predict_locations(
    models: Mapping[str, Mapping[str, object]], corpus: Corpus, test_texts: Sequence[str], seed: int
) -> dict[str, Coordinates]:
    """Return each model's latitudes and longitudes for `test_texts`. A model is trained unless they are cached.

    Args:
        models: `systems.models`: each model's `kind`, and any settings that differ from that kind's defaults.
        corpus: The training users.
        test_texts: Each test user's text.
        seed: The seed of the models whose training is randomized.

    Raises:
        UserError: If a setting is invalid, or if `corpus` has no words or cities that a model can use.
    """
    specs = parse_model_specs(models)
    if not specs or not len(test_texts):
        return {name: (np.empty(0), np.empty(0)) for name in specs}

    @functools.cache
    def get_trainer() -> Trainer:
        """Import scikit-learn and count the words on the first cache miss."""
        return Trainer(corpus, test_texts, seed)

    def train_and_predict(name: str, spec: ModelSpec) -> Coordinates:
        logger.info("Training %s on %s users", name, f"{len(corpus.texts):,}")
        trainer = get_trainer()
        try:
            return trainer.fit_predict(spec)
        except UserError as error:
            raise UserError(f"Model {name} can't be trained: {error}") from None

    prediction_cache = PredictionCache(corpus, test_texts, seed)
    return {
        name: prediction_cache.get_or_compute(spec, functools.partial(train_and_predict, name, spec))
        for name, spec in specs.items()
    }
