"""Variants of point, RepLab and score files, read through `evaluate`."""

import gzip

import pandas as pd
import pytest

from evalrunner import UserError, evaluate
from tests.support import get_score
from tests.support.input_samples import (
    CSV,
    FRAME,
    HEADER,
    REPLAB,
    REPLAB_FILES,
)
from tests.support.inputs import (
    write_file,
)


def test_evaluate_applies_columns_per_system():
    runs = {"usual": FRAME, "odd": FRAME.rename(columns={"lat": "y", "lon": "x"})}
    results = evaluate(FRAME, runs, settings={"systems.columns": {"odd": {"lat": "y", "lon": "x"}}})
    assert get_score(results, "distance", "odd", "mean_km") == get_score(results, "distance", "usual", "mean_km") == 0


def test_evaluate_reads_na_and_no_as_countries():
    write_file("id,country\n1,NA\n2,NO\n3,None\n4,NA\n", "gold.csv")
    write_file("id,country\n1,NA\n2,NO\n3,None\n4,\n", "run.csv")
    results = evaluate("gold.csv", "run.csv", geocoder="labels")
    assert get_score(results, "country", "run", "acc") == get_score(results, "country", "run", "coverage") == 0.75


def test_evaluate_names_runs_for_their_files(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in ("CSIRO.1", "lr=0.1.csv", "b.CSV.gz", ".DS_Store", "README.md", "~$b.xlsx"):
        write_file(gzip.compress(CSV.encode()) if name.endswith("gz") else CSV, f"runs/{name}")
    assert evaluate(FRAME, "runs").about.ranked_systems == ["CSIRO.1", "b", "lr=0.1"]
    with pytest.raises(UserError, match=r"no file matches runs/\*\.json"):
        evaluate(FRAME, "runs/*.json")
    with pytest.raises(UserError, match="Two runs are named 'b'"):
        evaluate(FRAME, ["runs", write_file(CSV, "runs/b.tsv")])


def test_evaluate_scores_run_with_gold_file_name(tmp_path):
    (tmp_path / "runs").mkdir()
    wrong = write_file(FRAME.assign(lat=80).to_csv(), "runs/gold.csv")
    assert get_score(evaluate(write_file(CSV, "gold.csv"), wrong), "distance", "gold", "acc_161km") == 0


@pytest.mark.parametrize("task", ["priority", "topics"])
@pytest.mark.parametrize("content", REPLAB_FILES.values(), ids=REPLAB_FILES)
def test_evaluate_reads_replab_file_variants(content, task):
    clean, other = write_file(HEADER + REPLAB, "clean"), write_file(content, "other")
    for gold, run in ((clean, other), (other, clean)):
        results = evaluate(gold, {"s": run}, task=f"replab_{task}")
        assert get_score(results, task, "s", "f_rs") == get_score(results, task, "s", "coverage") == 1
        assert get_score(results, task, "s", "f_rs", "n") == 3


def test_evaluate_compares_cluster_names_exactly():
    gold = write_file("E\t1\tAño\nE\t2\taño\n".encode("latin-1"), "gold")
    assert (
        get_score(
            evaluate(gold, {"s": write_file("E\t1\tx\nE\t2\tx\n")}, task="replab_topics"), "topics", "s", "reliability"
        )
        == 0.5
    )


def test_evaluate_refuses_undeclared_label_in_gold_but_not_in_training():
    clean, wrong = write_file(REPLAB, "clean"), write_file(REPLAB.replace("ALERT", "URGENT"), "wrong")
    with pytest.raises(
        UserError, match=r"wrong: id '11' of 'E1' has the label 'URGENT'.*UNIMPORTANT, MILDLY_IMPORTANT, ALERT"
    ):
        evaluate(wrong, clean, task="replab_priority")
    notes = evaluate(clean, clean, train=wrong, task="replab_priority").about.notes
    assert any("skipped 1 of its rows" in note for note in notes)


def test_evaluate_merges_labels_and_slice_values_that_differ_in_case():
    gold = pd.DataFrame({"id": range(4), "label": ["Cat", "Cat", "Dog", "Dog"], "lang": ["EN", "EN", "en", "ES"]})
    task = {"kind": "labels", "views": {"pet": {}}, "slices": "lang"}
    results = evaluate(gold, {"s": {0: "cat", 1: "CAT", 2: "dog", 3: "bird"}}, task=task)
    assert results.slices.query("metric == 'acc'")[["level", "value", "n"]].to_numpy().tolist() == [
        ["EN", 1, 3],
        ["ES", 0, 1],
    ]
    assert "The lang 'en' is taken to be 'EN'." in results.about.notes


def test_evaluate_reads_scores_with_thousands_separators():
    write_file(
        "View;System;Metric;Value\n"
        + "".join(f"distance;{s};mean_km;{v}\n" for s, v in zip("abc", ["2,000.5", "2.000,5", "2 000,5"], strict=True))
    )
    assert evaluate(task="scores", settings={"task.table": "file"}).scores["value"].tolist() == [2000.5] * 3


def test_evaluate_excludes_gold_from_run_glob():
    assert evaluate(write_file(CSV, "gold.csv"), write_file(CSV, "run.csv").with_stem("*")).about.ranked_systems == [
        "run"
    ]
