"""Sequences and plain text files of labels, read through `evaluate`."""

import numpy as np
import pytest

from evalrunner import evaluate
from tests.support import build_single_view_task, get_score
from tests.support.inputs import (
    format_lines,
    write_file,
)
from tests.support.label_samples import GOLD_LABELS, ITEM_COUNT, PREDICTIONS


def test_evaluate_reads_one_text_per_line():
    write_file(format_lines(f'so, "good" day{i}, right' if i % 3 else f"bad{i}" for i in range(ITEM_COUNT)), "texts")
    texts = {"task.texts": "texts", "task.train_texts": "texts", "systems.baselines": ["jaccard"]}
    results = evaluate(
        GOLD_LABELS, {"s": PREDICTIONS}, train=PREDICTIONS, task=build_single_view_task(), settings=texts
    )
    assert get_score(results, "label", "jaccard", "acc") == np.mean(np.array(GOLD_LABELS) == PREDICTIONS)


class Tensor:
    """As PyTorch's is with a gradient: it gives a list, and no array."""

    def __init__(self, values):
        self.tolist, self.detach = lambda: values, lambda: self

    def __len__(self):
        return len(self.tolist())


@pytest.mark.parametrize(
    "run", [[0, 1, 0, 0], np.array([0.0, 1, 0, 0]), Tensor([[0.0], [1.0], [0.0], [0.0]]), ["0", "1", "0", "0.0"]]
)
def test_evaluate_accepts_sequences_of_labels(run):
    assert (
        get_score(evaluate(np.array([0, 1, 1, 0]), run, task=build_single_view_task()), "label", "system", "acc")
        == 0.75
    )


def test_evaluate_keeps_value_column_of_zeros():
    run = [{"id": key, "value": 0} for key in "abc"]
    results = evaluate({"a": 0, "b": 1, "c": 0}, {"zeros": run}, task=build_single_view_task(), metrics=["acc"])
    assert results.scores["value"].item() == 2 / 3
