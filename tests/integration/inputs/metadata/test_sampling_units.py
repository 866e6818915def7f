"""The sampling units that `stats.cluster_by` selects."""

import numpy as np
import pandas as pd
import pytest

from evalrunner import UserError, evaluate
from tests.support import build_single_view_task
from tests.support.clustered_labels import build_labels, get_p_value


@pytest.mark.parametrize(
    ("column", "unit"),
    [
        ("author", "author"),
        ("user.screen_name", "user.screen_name"),
        ("Article ID", "Article ID"),
        ("user_country", "item"),
    ],
)
def test_cluster_by_auto_uses_source_column(column, unit):
    gold, runs = build_labels(30, 4)
    results = evaluate(gold.rename(columns={"author": column}), runs, task=build_single_view_task(), metrics="acc")
    assert results.about.unit == unit and f"unit {unit}" in results.about.signature
    assert any(f"same {unit} count as one unit" in note for note in results.about.notes) == (unit != "item")


def test_cluster_by_column_file_and_auto_agree():
    gold, runs = build_labels(40, 6)
    gold["half"] = gold["author"] % 2
    gold[["id", "author"]].sample(frac=1, random_state=0).to_csv("clusters.csv", index=False)
    hidden = gold.rename(columns={"author": "batch"})

    def evaluate_clustered(data, cluster_by):
        settings = {"stats.cluster_by": cluster_by, "task.slices": "half"}
        return evaluate(data, runs, task=build_single_view_task(), metrics=["acc", "f1_macro"], settings=settings)

    auto, independent = evaluate_clustered(gold, "auto"), evaluate_clustered(gold, "none")
    for other in (
        evaluate_clustered(hidden, "batch"),
        evaluate_clustered(hidden, "clusters.csv"),
        evaluate_clustered(hidden, gold[["id", "author"]]),
    ):
        pd.testing.assert_frame_equal(other.slices, auto.slices)
        pd.testing.assert_frame_equal(other.tests, auto.tests)
    assert ((auto.slices["high"] - auto.slices["low"]) > independent.slices["high"] - independent.slices["low"]).all()
    assert get_p_value(auto, "acc", "sign") == get_p_value(independent, "acc", "sign")
    with pytest.raises(UserError, match=r"stats\.cluster_by: 'autor' is neither a file nor one of the columns"):
        evaluate_clustered(gold, "autor")


@pytest.mark.parametrize(
    ("choice", "unit"),
    [
        ({}, "author"),
        ({"task": "geolocation"}, "author"),
        ({"task": "wnut"}, "author"),
        ({"experiment": "mourad2019"}, "item"),
    ],
)
def test_cluster_by_is_none_for_explicit_protocol(choice, unit):
    gold = pd.DataFrame({"id": list("abcd"), "lat": [10.0, 20, 30, 40], "lon": 20.0, "author": list("xxyy")})
    assert evaluate(gold, {"a": gold.assign(lon=21.0)}, **choice).about.unit == unit


@pytest.mark.parametrize(("points", "unit"), [(100, "gold point"), (10, "item"), (300, "item")])
def test_cluster_by_auto_uses_repeated_points(points, unit):
    gold = np.column_stack([10 + np.arange(300) % points / 10, np.full(300, 20.0)])
    assert evaluate(gold, {"a": gold + 1}, task="geolocation", granularities=[]).about.unit == unit


@pytest.mark.parametrize(
    ("columns", "unit"),
    [
        ({"session_id": np.arange(200) // 5}, "session_id"),
        ({"id": [f"{i // 5}-{i % 5}" for i in range(200)]}, "id prefix"),
        ({"author": ["human", "gpt"] * 100}, "item"),
    ],
)
def test_evaluate_infers_clusters_in_classification(columns, unit):
    gold = pd.DataFrame({"id": [f"x{i}" for i in range(200)], "label": list("ab") * 100} | columns)
    assert (
        evaluate(gold, {"run": gold[["id", "label"]]}, task=build_single_view_task(), metrics="acc").about.unit == unit
    )
