"""Files whose column names or row order suggest a wrong reading. All data is simulated."""

import numpy as np
import pandas as pd
import pytest

from evalrunner import UserError
from tests.support.decoy_columns import (
    BINARY_GOLD,
    FLAG,
    GOLD,
    MATRIX,
    ORDER,
    POINTS,
    PREDICTED,
    PROBABILITY,
    ROW_COUNT,
    TEXTS,
    WORDS,
    build_csv,
)
from tests.support.inputs import format_csv, read_labels, read_run_points


def read_predictions(gold, run, **view):
    return read_labels(gold, run, **view)[1]


@pytest.mark.parametrize(
    "name", ["pred_seed42", "predicted_status", "predicted_match", "predicted_target_class", "predict", "pred_bert"]
)
def test_read_label_run_reads_prediction_beside_gold_copy(name):
    run = build_csv(label=GOLD, **{name: PREDICTED})
    assert read_predictions(build_csv(label=GOLD), run) == list(map(str, PREDICTED))


@pytest.mark.parametrize("decoy", [{"model_type": "bert"}, {"pred_uncertainty": PROBABILITY}])
def test_read_label_run_ignores_column_that_describes_prediction(decoy):
    assert read_predictions(build_csv(label=BINARY_GOLD), build_csv(label=FLAG, **decoy)) == list(map(str, FLAG))


@pytest.mark.parametrize("name", ["output_valid", "top2_pred"])
def test_read_label_run_refuses_integers_under_qualified_name(name):
    with pytest.raises(UserError, match=f"label=label, or systems.columns.label={name}"):
        read_predictions(build_csv(label=GOLD), build_csv(label=PREDICTED, **{name: FLAG}))


@pytest.mark.parametrize(
    ("labels", "name", "named_class"),
    [
        (["negative", "positive"], "prob_neg", 0),
        (["negative", "positive"], "negative", 0),
        (["0", "1"], "p0", 0),
        (["0", "1"], "prob_spam", 1),
        (["0", "1"], "prob_not_spam", 0),
        (["ham", "spam"], "spam", 1),
    ],
)
def test_read_label_run_assigns_single_probability_to_named_class(labels, name, named_class):
    expected = [labels[named_class if probability > 0.5 else 1 - named_class] for probability in PROBABILITY]
    gold = build_csv(label=np.array(labels)[BINARY_GOLD])
    assert read_predictions(gold, build_csv(**{name: PROBABILITY})) == expected


def test_read_label_run_refuses_confidence_without_label():
    with pytest.raises(UserError, match="does not say of which class"):
        read_predictions(build_csv(label=BINARY_GOLD), build_csv(probability=0.5 + PROBABILITY / 2))


def test_read_label_run_matches_abbreviated_classes():
    probabilities = {f"prob_{word[:3]}": MATRIX[:, index] for index, word in enumerate(WORDS)}
    run = build_csv(label=WORDS[GOLD], **probabilities)
    assert read_predictions(build_csv(label=WORDS[GOLD]), run) == list(WORDS[PREDICTED])


@pytest.mark.parametrize("output", [{"probs": list(map(str, MATRIX))}, {"logit": 4 * PROBABILITY - 2}])
def test_read_label_run_refuses_gold_copy_beside_unreadable_output(output):
    with pytest.raises(UserError, match="may be a copy of the gold"):
        read_predictions(build_csv(label=GOLD), build_csv(label=GOLD, **output))


def test_read_label_gold_ignores_is_gold_flag():
    labels = read_labels(build_csv(label=BINARY_GOLD, is_gold=FLAG), build_csv(pred=FLAG))[0]
    assert labels == list(map(str, BINARY_GOLD))


def test_read_label_gold_merges_label_with_closing_full_stop():
    labels = read_labels(build_csv(label=[f"{WORDS[GOLD[0]]}.", *WORDS[GOLD[1:]]]), build_csv(pred=WORDS[PREDICTED]))[0]
    assert labels == list(WORDS[GOLD])


@pytest.mark.parametrize(
    "column",
    [
        {"custom_id": [f"request-{index}" for index in range(ROW_COUNT)]},
        {"rowIndex": np.arange(ROW_COUNT) + 1},
        {"y_true": GOLD * 1.0},
        {"labels": GOLD},
        {"question": [f"Classify: {text}" for text in TEXTS]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_read_label_run_refuses_shuffled_rows_without_ids(column):
    gold = format_csv(pd.DataFrame({"question": TEXTS, "label": GOLD}))
    with pytest.raises(UserError, match="order"):
        read_predictions(gold, format_csv(pd.DataFrame({"pred": PREDICTED} | column).iloc[ORDER]))


def test_read_label_run_realigns_by_text_under_another_name():
    run = format_csv(pd.DataFrame({"sequence": TEXTS, "pred": WORDS[PREDICTED]}).iloc[ORDER])
    assert read_predictions(build_csv(text=TEXTS, label=WORDS[GOLD]), run) == list(WORDS[PREDICTED])


def test_read_label_run_reads_default_pandas_header():
    assert read_predictions(build_csv(label=GOLD), pd.DataFrame(PREDICTED).to_csv()) == list(map(str, PREDICTED))


def test_read_point_run_refuses_gold_copy_beside_model_cities():
    with pytest.raises(UserError, match="city=gpt4_city"):
        read_run_points(build_csv(**POINTS, gpt4_city="Paris"), build_csv(**POINTS))
