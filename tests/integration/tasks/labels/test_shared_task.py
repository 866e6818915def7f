"""The generic tasks classification, ordinal and clustering, and tasks that are declared in YAML."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from evalrunner import UserError, evaluate
from tests.support import EVALRUNNER, campaigns, get_score, read_scores

# A child's peak memory starts from its parent's, so the command is measured from a small intermediate process.
PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.parametrize(("task", "metric"), [("classification", "acc"), ("ordinal", "mae"), ("clustering", "f_rs")])
def test_synthetic_dataset_ranks_teams_by_headline_metric(task, metric):
    results = evaluate(task=task, tests=[], settings={"systems.teams": "folder"})
    assert results.about.simulated
    assert len(results.ranking) == 5
    assert results.ranking["value"][0] == get_score(results, "label", results.ranking["system"][0], metric)


@pytest.mark.parametrize("declared_labels", ["[NO, NA, None, 007, 1.10, 2]", "[]"])
def test_yaml_task_reads_labels_as_strings(cli, tmp_path, declared_labels):
    (tmp_path / "conf/task").mkdir(parents=True)
    (tmp_path / "conf/task/custom.yaml").write_text(f"kind: labels\nviews:\n  code:\n    labels: {declared_labels}\n")
    gold, run = np.random.default_rng(0).choice(["NO", "NA", "None", "007", "1.10", "2"], (2, 60))
    run[run == "2"] = "NO"
    gold_table, run_table = (pd.DataFrame({"id": range(60), "label": labels}) for labels in (gold, run))
    inputs = campaigns.write_campaign(tmp_path, gold_table, {"run": run_table})
    cli("--config-dir", "conf", "task=custom", *inputs, "out=out", "tracking=none", "report.formats=[]")
    assert read_scores("out")["code", "run", "f1_macro"] == pytest.approx(f1_score(gold, run, average="macro"))


def test_ordinal_infers_scale_of_integers():
    results = evaluate([-1, 2, 10, 10], ["+2", "2.0", "9", None], task="ordinal")
    assert get_score(results, "label", "system", "mae") == (3 + 0 + 1 + 11) / 4


def test_ordinal_prediction_outside_inferred_scale_raises():
    with pytest.raises(UserError, match="has the label '11', while the gold's levels run from -1 to 10"):
        evaluate([-1, 2, 10, 10], [2, 2, 11, 10], task="ordinal")


def test_ordinal_undeclared_text_labels_raise():
    labels = ["low", "high", "mid"]
    with pytest.raises(UserError, match=r"task\.views\.label\.labels="):
        evaluate(labels, labels, task="ordinal")


def test_ordinal_uses_declared_order_of_labels():
    settings = {"task.views.label.labels": ["low", "mid", "high"]}
    results = evaluate(["low", "high", "mid"], ["high"] * 3, task="ordinal", settings=settings)
    assert get_score(results, "label", "system", "mae") == 1


def test_ordinal_training_data_uses_gold_scale():
    results = evaluate([3, 4, 5], [3, 4, 4], train=[1, 1, 1, 5, 5], task="ordinal", systems={"baselines": "majority"})
    assert get_score(results, "label", "majority", "mae") == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("task=classification task.label_set=sport", "in a list"),
        ("task=classification task.label_set=[sprot]", "Did you mean 'sport'"),
        ("task=classification task.label_set=[sport] metrics=[mcc]", "task.label_set has no effect"),
        ("task=classification task.label_set=union metrics=[mcc]", "task.label_set has no effect"),
        ("task=classification report.numbering=replab2013", "report.numbering has no effect"),
        ("task=ordinal task.bins={words:3}", "task.bins has no effect"),
    ],
)
def test_invalid_setting_fails(cli, overrides, message):
    assert message in cli(*overrides.split(), "tracking=none", "report.formats=[]", status=1).err


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes only on Linux")
def test_classification_with_30_000_classes_uses_under_400_mb():
    rng, item_count = np.random.default_rng(0), 100_000
    gold = np.arange(item_count) % 30_000
    run = np.where(rng.random(item_count) < 0.5, gold, rng.permutation(gold))
    for file_name, labels in (("gold.csv", gold), ("run.csv", run)):
        pd.DataFrame({"id": np.arange(item_count) + 10**6, "label": labels}).to_csv(file_name, index=False)
    inputs = ["task.gold=gold.csv", "systems.runs=run.csv", "systems.baselines=[constant]"]
    command = [*EVALRUNNER, "task=classification", *inputs, "tracking=none", "report.formats=[text]", "out=out"]
    peak_kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT, *command]))
    assert peak_kilobytes < 400_000
    assert len(json.loads(Path("out/manifest.json").read_text())["systems"]) == 11  # the run and ten baselines
