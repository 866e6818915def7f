"""Small inputs and inexpensive evaluations for the tests of geolocation."""

import pandas as pd

from evalrunner import evaluate

# Approximate (lat, lon) of city centers, model-labelled.
DULUTH = (46.787, -92.10)
MUNICH = (48.137, 11.576)
PARIS = (48.857, 2.352)
SPRINGFIELD_IL = (39.80, -89.65)
SPRINGFIELD_MO = (37.21, -93.29)
TOKYO = (35.69, 139.69)


def build_table(**columns):
    """Return a table of `columns`, with the ids 0, 1, and so on."""
    return pd.DataFrame(columns).rename_axis("id").reset_index()


def build_point_table(*points):
    """Return a table of `points`, which are (lat, lon), with the ids 0, 1, and so on."""
    return build_table(lat=[lat for lat, _ in points], lon=[lon for _, lon in points])


def get_accuracies(results, system="s"):
    """Return the accuracy of `system` in `results`, by granularity."""
    rows = results.scores[(results.scores["metric"] == "acc") & (results.scores["system"] == system)]
    return dict(zip(rows["view"], rows["value"], strict=True))


def compute_accuracies(gold, run, **options):
    """Evaluate only the accuracy of `run`, and return it by granularity. `options` are passed to `evaluate`."""
    return get_accuracies(evaluate(gold, {"s": run}, metrics=["acc"], **options))
