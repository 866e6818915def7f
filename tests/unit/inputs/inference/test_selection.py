"""Decoy columns and the order of rows never change a score, and the gold's predictions never choose a column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from evalrunner import UserError
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.base import GoldRequest
from evalrunner.inputs.readers.label_gold import LabelOptions, read_label_gold
from evalrunner.inputs.readers.label_run import read_label_run
from evalrunner.inputs.readers.point_gold import PointOptions, read_point_gold
from evalrunner.inputs.readers.point_run import read_point_run
from evalrunner.schema.config import ViewConfig
from evalrunner.tasks.geolocation.named_predictions import locate_place
from tests.support.inputs import build_input_file

ITEM_COUNT = 60
SEED_COUNT = 80
CITIES = {
    "Paris": (48.857, 2.352),
    "Tokyo": (35.690, 139.692),
    "Lima": (-12.046, -77.043),
    "Nairobi": (-1.286, 36.817),
    "Chicago": (41.878, -87.630),
}
CLASSES = {
    "words": ["negative", "neutral", "positive"],
    "integers": [0, 1, 2],
    "binary": [0, 1],
    "clusters": [0, 1, 2, 3],
    "points": list(CITIES),
    "names": list(CITIES),
}
# `{}` stands for the default name of the prediction's column, such as `label`, `lat` or `city`.
PREDICTION_NAMES = ["pred_{}", "predicted_{}", "{}_pred", "model_{}", "llm_{}", "pred_{}_seed42"]
SINGLE_PREDICTION_NAMES = ["pred", "prediction", "response", "y_pred", "model_output"]
OTHER_NAMES = ["{}", "{}", "gpt4_{}", "final_{}", "{}_v2", "second_{}", "orig_{}"]
SINGLE_OTHER_NAMES = ["answer", "output", "target", "class", "bert", "second_best", "x1", "col_7"]
GOLD_NAMES = ["gold_{}", "true_{}", "gt_{}"]
FLAG_NAMES = ["acc", "correct", "is_correct", "exact_match", "pred_correct", "score", "ok"]
METADATA = {
    "fold": lambda generator: generator.integers(3, size=ITEM_COUNT),
    "seed": lambda generator: 1,
    "split": lambda generator: "test",
    "lang": lambda generator: generator.choice(["en", "es"], ITEM_COUNT),
    "model_name": lambda generator: "gpt-4o",
    "model_version": lambda generator: generator.integers(2, size=ITEM_COUNT),
    "latency_s": lambda generator: generator.random(ITEM_COUNT) * 9,
    "response_time": lambda generator: generator.integers(3, size=ITEM_COUNT),
    "pred_confidence": lambda generator: generator.uniform(0.5, 1, ITEM_COUNT),
    "n_tokens": lambda generator: generator.integers(200, size=ITEM_COUNT),
    "user_id": lambda generator: generator.integers(9, size=ITEM_COUNT),
    "bucket": lambda generator: generator.integers(2, size=ITEM_COUNT),
    "embedding_model": lambda generator: "minilm",
    "model_variant": lambda generator: generator.choice(["base", "resnet"], ITEM_COUNT),
    "output_valid": lambda generator: generator.integers(2, size=ITEM_COUNT),
    "pred_uncertainty": lambda generator: generator.random(ITEM_COUNT),
    "llm_reasoning": lambda generator: "It is hard to say, but I made a choice",
}


@dataclass
class Scenario:
    kind: str
    gold: pd.DataFrame
    run: pd.DataFrame
    expected: list  # the run's prediction for each row of the gold
    is_named_as_prediction: bool


def build_scenario(kind, seed):
    """Draw a gold and a run with predictions among stale copies of the gold, flags, second choices and metadata."""
    generator, classes = np.random.default_rng(seed), np.array(CLASSES[kind])
    gold_codes = generator.integers(len(classes), size=ITEM_COUNT)
    is_correct = generator.random(ITEM_COUNT) < generator.choice(
        [0.0, 0.6, 0.97, 1.0] if kind != "points" else [0.6, 1.0]
    )
    codes = np.where(
        is_correct, gold_codes, (gold_codes + generator.integers(1, len(classes), ITEM_COUNT)) % len(classes)
    )
    offsets = generator.uniform(-0.02, 0.02, (ITEM_COUNT, 2))
    default_name = {"clusters": "cluster", "names": "city"}.get(kind, "label")

    def build_columns(template, column_codes, as_points=kind == "points"):
        if not as_points:
            return {template.format(default_name): classes[column_codes]}
        points = (np.array(list(CITIES.values()))[column_codes] + offsets).round(4)
        return {template.format("lat"): points[:, 0], template.format("lon"): points[:, 1]}

    def draw_name(templates, single_names):
        names = [name for name in (*templates, *single_names * (kind != "points")) if name not in used_names]
        used_names.add(name := str(generator.choice(names)))
        return name

    used_names, is_named_as_prediction = set(), generator.random() < 0.5
    name_sets = (
        (PREDICTION_NAMES, SINGLE_PREDICTION_NAMES) if is_named_as_prediction else (OTHER_NAMES, SINGLE_OTHER_NAMES)
    )
    columns = target_columns = build_columns(draw_name(*name_sets), codes)
    for decoy in generator.choice(["copy", "named copy", "flag", "second choice", "metadata"], generator.integers(5)):
        stale_codes = gold_codes.copy()
        stale_codes[: generator.integers(3)] = 0
        if decoy == "flag":
            extra = {generator.choice(FLAG_NAMES): is_correct.astype(generator.choice([int, bool, float]))}
        elif decoy == "metadata":
            extra = {(name := generator.choice(list(METADATA))): METADATA[name](generator)}
        elif decoy == "named copy":
            extra = build_columns(generator.choice(GOLD_NAMES), stale_codes)
        else:
            decoy_codes = stale_codes if decoy == "copy" else (codes + 1) % len(classes)
            extra = build_columns(draw_name(OTHER_NAMES, SINGLE_OTHER_NAMES), decoy_codes)
        columns = extra | columns

    keys = {"id": np.arange(ITEM_COUNT) if generator.random() < 0.5 else [f"t{n}x" for n in range(ITEM_COUNT)]}
    keys["text"] = [f"some text number {n} here" for n in range(ITEM_COUNT)]
    gold = pd.DataFrame(keys | build_columns("{}", gold_codes, as_points=kind in ("points", "names")))
    run = pd.DataFrame(keys | columns).iloc[generator.permutation(ITEM_COUNT)]
    match generator.choice(["reordered", "renumbered", "without ids", "without texts"]):
        case "renumbered":
            run = run.assign(id=np.arange(ITEM_COUNT))
        case "without ids":
            run = run.drop(columns="id")
        case "without texts":
            run = run.drop(columns="text")
    expected = np.column_stack(list(target_columns.values())).astype(str).tolist()
    if kind == "clusters":
        expected = pd.factorize(codes)[0].tolist()
    return Scenario(kind, gold, run[generator.permutation(list(run))], expected, is_named_as_prediction)


def read_predictions(scenario, gold):
    """Return the run's predictions in the order of the rows of `gold`, or None if the run is refused."""
    gold_file, run_file = build_input_file(gold, "gold", "task"), build_input_file(scenario.run, "run", "systems")
    try:
        if scenario.kind in ("points", "names"):
            options = PointOptions(answers="auto")
            parsed_gold = read_point_gold(gold_file, options, GoldRequest(), InputLog())
            run = read_point_run(run_file, options, parsed_gold, InputLog(), locate_place)
            columns = [names.decode() for names in run.places.values()] or [run.lat, run.lon]
        else:
            options = LabelOptions({"label": ViewConfig("clusters" if scenario.kind == "clusters" else "classes")})
            parsed_gold = read_label_gold(gold_file, options, GoldRequest(), InputLog())
            columns = [read_label_run(run_file, options, parsed_gold, InputLog())["label"].decode()]
    except UserError:
        return None
    predictions = np.column_stack(columns)[parsed_gold.items.row_items].astype(str)
    return (pd.factorize(predictions[:, 0])[0] if scenario.kind == "clusters" else predictions).tolist()


@pytest.mark.parametrize("kind", CLASSES)
def test_read_run_returns_true_predictions_or_error_with_decoy_columns(kind):
    read_counts = {True: 0, False: 0}
    for seed in range(SEED_COUNT):
        scenario = build_scenario(kind, seed)
        predictions = read_predictions(scenario, scenario.gold)
        is_acceptable = predictions == scenario.expected or (
            predictions is None and not scenario.is_named_as_prediction
        )
        assert is_acceptable, (seed, list(scenario.run))
        read_counts[scenario.is_named_as_prediction] += predictions is not None
    assert min(read_counts.values()) > SEED_COUNT / 10


@pytest.mark.parametrize("kind", CLASSES)
def test_read_run_never_selects_another_column_when_gold_labels_are_shuffled(kind):
    compared_count = 0
    for seed in range(SEED_COUNT, SEED_COUNT * 3 // 2):
        scenario = build_scenario(kind, seed)
        shuffled = scenario.gold.copy()
        shuffled.iloc[:, 2:] = scenario.gold.iloc[np.random.default_rng(seed).permutation(ITEM_COUNT), 2:].to_numpy()
        before, after = read_predictions(scenario, scenario.gold), read_predictions(scenario, shuffled)
        assert before is None or after is None or before == after, (seed, list(scenario.run))
        compared_count += before is not None and after is not None
    assert compared_count > SEED_COUNT / 10
