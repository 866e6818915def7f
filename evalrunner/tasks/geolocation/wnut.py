"""The official accuracy of W-NUT 2016, which compares the files' class labels and uses no geocoder."""

from collections.abc import Mapping

import numpy as np

from evalrunner.data.items import ItemIndex
from evalrunner.data.rules import ABSTENTION_LOSES, Rules
from evalrunner.data.targets import CategoricalTarget
from evalrunner.data.view_kinds import ViewKind, ViewOutline
from evalrunner.data.views import View
from evalrunner.geocoding.wnut_labels import are_wnut_labels
from evalrunner.inputs.coordinates.points import Points
from evalrunner.inputs.input_log import InputLog
from evalrunner.metrics.metric import metric
from evalrunner.metrics.tally import Tally
from evalrunner.stats.estimates import Estimate, Share
from evalrunner.task_api.task import Config
from evalrunner.tasks.geolocation.config import GeolocationConfig
from evalrunner.utils.arrays import ABSENT, Coded, Floats, Ints

OUTLINE = ViewOutline("W-NUT", ViewKind("wnut", ("official_acc",)), uncertainty_fields=frozenset())
REAL_DATA_NOTE = (
    "W-NUT's real tweet-level test gold is data/test/label.tweet.json in github.com/jhlau/twitter-deepgeo, and "
    "noisy-text.github.io/2016/geo-shared-task.html has the training data. To score your runs on it: "
    "evalrunner task=wnut task.gold=label.tweet.json systems.runs=runs"
)
# A run is taken to contain a copy of the gold's labels if all are correct while more than MAX_LARGE_ERROR_PROPORTION of
# its errors exceed LARGE_ERROR_KM. On W-NUT's test set, under 0.1% of the gold's class centers have such an error.
LARGE_ERROR_KM = 161
MAX_LARGE_ERROR_PROPORTION = 0.05
COPIED_LABELS_NOTE = (
    f"no official W-NUT accuracy: every class label equals the gold's while over {MAX_LARGE_ERROR_PROPORTION:.0%} of "
    f"the errors exceed {LARGE_ERROR_KM} km, so the labels appear to be copied from the gold."
)
NO_LABELS_NOTE = "no official W-NUT accuracy: found no column of W-NUT's class labels."


@metric(
    "Official acc",
    OUTLINE.kind,
    unit="share",
    form=Share,
    abstention_effect=ABSTENTION_LOSES,
    meaning=(
        "Official acc is W-NUT's accuracy: the proportion of all items, answered or not, with the gold's class label."
    ),
)
def official_acc(tally: Tally) -> Estimate:
    """Compute W-NUT's accuracy: the proportion of all items with the gold's label, such as `palm bay-fl009-us`."""
    return Share(tally.right)


def is_official_accuracy_enabled(task: GeolocationConfig, config: Config) -> bool:
    """Return whether the settings allow scoring class labels. The synthetic data's labels are not W-NUT's classes."""
    return task.sample is None and bool(config.granularities)


def has_class_labels(cities: Coded | None) -> bool:
    """Return whether `cities`, a file's column of cities, holds W-NUT's class labels."""
    return cities is not None and are_wnut_labels(cities.names)


def build_official_view(
    gold: Points, runs: Mapping[str, Points], errors_km: Mapping[str, Floats], items: ItemIndex, input_log: InputLog
) -> View | None:
    """Return the view of class labels, or None unless `gold` and at least one of `runs` have them.

    A run is left out, with a note in `input_log`, if it has no labels or if `errors_km` shows that they are copied.
    """
    gold_labels = gold.city_labels
    if gold_labels is None or not has_class_labels(gold_labels):
        return None
    predictions, unlabeled_runs = {}, []
    for name, run in runs.items():
        if run.city_labels is None or not has_class_labels(run.city_labels):
            unlabeled_runs.append(name)
            continue
        codes = _encode_as_gold(run.city_labels, gold_labels)
        if _is_copy_of_gold(codes, gold_labels.codes, errors_km.get(name)):
            input_log.note(COPIED_LABELS_NOTE, name)
        else:
            predictions[name] = codes
    if not predictions:
        return None
    for name in unlabeled_runs:
        input_log.note(NO_LABELS_NOTE, name)
    target = CategoricalTarget(gold_labels.codes, gold_labels.names)
    # The default rules count a missing prediction as wrong, regardless of `task.missing`.
    return View(OUTLINE.name, OUTLINE.kind, items, target, predictions, Rules())


def _encode_as_gold(labels: Coded, gold_labels: Coded) -> Ints:
    """Return the codes of `labels` among `gold_labels.names`. All other labels share the next code."""
    code_by_label = {label: code for code, label in enumerate(gold_labels.names)}
    codes = [code_by_label.get(label, len(gold_labels.names)) for label in labels.names]
    return np.array([*codes, ABSENT], np.int32)[labels.codes]


def _is_copy_of_gold(codes: Ints, gold_codes: Ints, errors_km: Floats | None) -> bool:
    has_label = codes != ABSENT
    if errors_km is None or not np.array_equal(codes[has_label], gold_codes[has_label]):
        return False
    return bool(np.mean(errors_km[has_label] > LARGE_ERROR_KM) > MAX_LARGE_ERROR_PROPORTION)
