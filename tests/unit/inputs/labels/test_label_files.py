"""A run's labels are read for all gold items, or the run is refused with the cause."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evalrunner import UserError
from evalrunner.inputs.cells import normalize_label
from evalrunner.inputs.labels.multi_label import find_multi_label_values
from tests.support.inputs import (
    build_workbook,
    format_csv,
    format_headerless_csv,
    format_json_lines,
    format_lines,
    read_labels,
)
from tests.support.label_samples import GOLD_LABELS, ITEM_COUNT, PREDICTIONS

GOLD = pd.DataFrame({"id": [f"t{i}" for i in range(ITEM_COUNT)], "label": GOLD_LABELS})
RUN = GOLD.assign(label=PREDICTIONS)
TEXTS = [f"my photo ID, number {i}" for i in range(ITEM_COUNT)]


FORMS = {
    "ids": format_csv,
    "ids, no header": format_headerless_csv,
    "ids, separated by spaces": lambda frame: format_headerless_csv(frame, sep=" "),
    "a label a line": lambda frame: format_lines(frame["label"]),
    "a label a line, under a header": lambda frame: format_csv(frame[["label"]]),
    "a text and its label": lambda frame: format_headerless_csv(frame.assign(id=TEXTS), sep="\t"),
    "a text and its label, with commas": lambda frame: format_headerless_csv(frame.assign(id=TEXTS)),
    "a label and its text": lambda frame: format_headerless_csv(frame[["label"]].assign(text=TEXTS), sep="\t"),
    "texts under a header": lambda frame: format_csv(pd.DataFrame({"tweet": TEXTS, "sentiment": frame["label"]})),
    "pandas' index": lambda frame: frame[["label"]].to_csv(),
    "an unnamed series": lambda frame: frame["label"].rename(None).to_csv(),
    "write.table": lambda frame: '"x"\n' + format_lines(f'"{i + 1}" "{x}"' for i, x in enumerate(frame["label"])),
    "a json list": lambda frame: json.dumps(frame["label"].tolist()),
    "json lines": lambda frame: format_json_lines({"label": label} for label in frame["label"]),
    "a series as json": lambda frame: frame["label"].to_json(orient="split"),
    "a list": lambda frame: frame["label"].tolist(),
    "an array": lambda frame: frame["label"].to_numpy(str),
    "a series": lambda frame: frame["label"],
    "an arrow table": lambda frame: pa.table(frame),
}


@pytest.mark.parametrize("gold", FORMS.values(), ids=FORMS)
def test_read_labels_accepts_each_pair_of_gold_and_run_forms(gold):
    for name, run in FORMS.items():
        assert read_labels(gold(GOLD), run(RUN))[:2] == (GOLD_LABELS, PREDICTIONS), name


AMBIGUOUS = {
    "beside the gold": format_csv(GOLD.assign(gpt=PREDICTIONS, text=TEXTS, confidence=0.5)),
    "beside the gold, with no header": format_headerless_csv(GOLD.assign(gpt=PREDICTIONS)),
    "beside the gold, with no ids": format_csv(GOLD.assign(mine=PREDICTIONS).drop(columns="id")),
    "named target, beside the gold": format_csv(GOLD.assign(target=PREDICTIONS)),
    "beside a second guess": format_csv(RUN.assign(second=PREDICTIONS[::-1])),
}
UNAMBIGUOUS = {
    "named as a prediction, beside the gold": format_csv(
        GOLD.assign(llm_label=PREDICTIONS, text=TEXTS, confidence=0.5)
    ),
    "merged with the gold": format_csv(GOLD.merge(RUN, on="id")),
    "beside its raw reply": format_csv(RUN.assign(raw_response=[f"I think it is {label}." for label in PREDICTIONS])),
    "with Markdown emphasis": format_csv(RUN.assign(label=[f"**{label}**." for label in PREDICTIONS])),
    "beside a list of labels": format_json_lines(
        RUN.rename(columns={"label": "pred"}).assign(labels=[["neg", "pos"]] * ITEM_COUNT).to_dict("records")
    ),
    "beside a probability": format_csv(RUN.assign(pred_label_prob=0.25)),
    "a prediction beside the gold's numbers": format_csv(GOLD.assign(label=1, predicted_sentiment=PREDICTIONS)),
    "an unknown header": format_lines(["bert_out", *PREDICTIONS]),
    "blank lines after": format_lines([*PREDICTIONS, "", ""]),
    "a workbook with notes on another sheet": build_workbook([["Notes"]], [["id", "mine"], *RUN.to_numpy().tolist()]),
    "more items than the gold, beside other ids of the gold's": format_csv(
        pd.concat([RUN.assign(neighbour_id=list(GOLD["id"])[::-1]), RUN.assign(id="x" + RUN["id"])])
    ),
    "a wrapper": json.dumps({"model": "mine", "predictions": PREDICTIONS}),
}


@pytest.mark.parametrize("run", UNAMBIGUOUS.values(), ids=UNAMBIGUOUS)
@pytest.mark.parametrize("declared", [[], ["neg", "neu", "pos"]])
def test_read_labels_selects_prediction_column(run, declared):
    *found, _, notes = read_labels(format_csv(GOLD), run, labels=declared)
    assert found == [GOLD_LABELS, PREDICTIONS] and "equals the gold" not in notes


def test_read_labels_notes_run_that_equals_gold():
    *found, _, notes = read_labels(format_csv(GOLD), format_csv(GOLD.assign(text=TEXTS, confidence=0.9)))
    assert found == [GOLD_LABELS, GOLD_LABELS] and "every answer equals the gold" in notes


def test_read_labels_aligns_by_shared_column():
    for column in ({"text": TEXTS}, {"specimen": GOLD["id"]}):
        gold, run = (frame[["label"]].assign(**column) for frame in (GOLD, RUN))
        assert read_labels(format_csv(gold), format_csv(run[::-1]))[1] == PREDICTIONS
        assert read_labels(format_csv(gold), format_csv(run[2:]))[1] == [None, None, *PREDICTIONS[2:]]


def test_read_labels_uses_row_numbers_as_ids_only_if_they_are_gold_ids():
    from_0, from_1, shuffled = (
        np.arange(ITEM_COUNT),
        np.arange(1, ITEM_COUNT + 1),
        np.random.default_rng(0).permutation(ITEM_COUNT),
    )
    assert read_labels(GOLD.assign(id=from_1), RUN.assign(id=from_0))[1] == PREDICTIONS
    assert read_labels(GOLD.assign(id=from_0), RUN.assign(id=from_1))[1] == PREDICTIONS
    assert read_labels(GOLD.assign(id=shuffled), RUN.assign(id=shuffled).sort_values("id"))[1] == PREDICTIONS
    assert read_labels(GOLD.assign(id=from_0), RUN.assign(id=from_0)[:-1])[1] == [*PREDICTIONS[:-1], None]
    assert read_labels(GOLD["label"], RUN.assign(id=3 * from_1))[1] == PREDICTIONS
    assert read_labels(GOLD["label"], RUN["label"][::-1])[1] == PREDICTIONS
    assert read_labels(GOLD["label"].set_axis(shuffled), RUN["label"])[1] == PREDICTIONS


NUMBERS = {"neg": 0, "neu": 1, "pos": 2}
REFUSED = {
    "two models beside the gold": (GOLD, GOLD.assign(a=PREDICTIONS, b=PREDICTIONS[::-1]), "label=a, or .*label=b"),
    "raw replies beside the gold": (GOLD, GOLD.assign(response=TEXTS), "copy of the gold.*label=response"),
    "numbers beside the gold": (GOLD, GOLD.assign(pred=1), "label=pred"),
    "class numbers beside the gold": (
        GOLD,
        GOLD.assign(bert=RUN["label"].map(NUMBERS)),
        "copy of the gold.*label=bert",
    ),
    "logits beside the gold": (GOLD, GOLD.assign(logit_0=0.5, logit_1=1.5, logit_2=0.0), "copy of the gold.*logits="),
    "an older gold beside the answers": (
        GOLD,
        GOLD.assign(label=["x", *GOLD_LABELS[1:]], a=PREDICTIONS),
        "label=label, or .*label=a",
    ),
    "another scheme": (GOLD, RUN["label"].map(NUMBERS), "100% of the answers are not among the gold's labels"),
    "other spellings": (GOLD, RUN.replace({"neg": "negative", "pos": "positive"}), "not among the gold's labels"),
    "classes from 1": (GOLD["label"].map(NUMBERS), RUN["label"].map(NUMBERS) + 1, "from 1 to 3.*from 0 to 2"),
    "one short": (GOLD, format_lines(PREDICTIONS[1:]), "59 lines against the gold's 60"),
    "one short, and a blank line after": (GOLD, format_lines([*PREDICTIONS[1:], ""]), "59 lines against"),
    "one too many": (GOLD, format_lines(["pos", *PREDICTIONS]), "61 lines against"),
    "one short, under an unknown header": (GOLD, format_lines(["bert_out", *GOLD_LABELS[:-1]]), "one row short"),
    "a list with nulls to spare": (GOLD, [*PREDICTIONS, None], "61 rows against"),
    "rows dropped, then counted": (GOLD[["label"]], RUN[["label"]][1:].reset_index(drop=True), "59 rows against"),
    "numbered out of order": (GOLD_LABELS, RUN["label"][::-1], "out of order"),
    "numbered from 1, out of order": (
        GOLD["label"],
        format_csv(RUN.assign(id=range(1, ITEM_COUNT + 1))[::-1]),
        "out of order",
    ),
    "texts in another order": (
        pd.DataFrame({"text": [*TEXTS[1:], TEXTS[1]], "label": GOLD_LABELS}),
        pd.DataFrame({"text": TEXTS, "label": PREDICTIONS}),
        "not in the gold's order",
    ),
    "probabilities": (
        GOLD_LABELS,
        np.random.default_rng(0).random((ITEM_COUNT, 3)),
        "does not say which class each is of",
    ),
    "a gold whose first line may be either": (
        format_lines(["emotion", *GOLD_LABELS]),
        PREDICTIONS,
        "header=true or .*header=false",
    ),
}


@pytest.mark.parametrize(("gold", "run", "message"), REFUSED.values(), ids=REFUSED)
def test_read_labels_refuses_invalid_run(gold, run, message):
    with pytest.raises(UserError, match=message):
        read_labels(gold, run)


@pytest.mark.parametrize("row", [0, 30])
@pytest.mark.parametrize("refusal", ["", "Unknown", "I'm sorry, but I can't help with that."])
def test_read_labels_treats_refusal_as_missing(row, refusal):
    written, expected = ([*PREDICTIONS[:row], cell, *PREDICTIONS[row + 1 :]] for cell in (refusal, None))
    assert read_labels(format_lines(GOLD_LABELS), format_lines(written))[1] == expected


def test_read_labels_treats_unknown_label_as_missing_only_if_labels_are_declared():
    run = ["mixed", *PREDICTIONS[1:]]
    assert read_labels(GOLD_LABELS, run)[1][0] == "mixed"
    _, predictions, _, notes = read_labels(GOLD_LABELS, run, labels=["neg", "neu", "pos"])
    assert predictions[0] is None and "no answer for 1 of 60 items: 1 unparsable" in notes


@pytest.mark.parametrize("word", ["id", "y", "answer", "Unknown", "Paris, France", "very good", "1 star"])
def test_read_labels_accepts_any_word_as_first_label(word):
    written = [word, *(label.replace("pos", word) for label in GOLD_LABELS)]
    assert read_labels(format_lines(written), format_lines(written))[:2] == (written, written)
    alike = [word, word.upper() + "S"] * 5
    assert read_labels(format_lines(alike), format_lines(alike))[:2] == (alike, alike)


@pytest.mark.parametrize(
    "first",
    [["id_a", "id_b", "id_c"], ["id_0", "id_1", "id_2"], ["my ID", "a day", "so on"], ["photo", "a day", "so on"]],
)
def test_read_labels_treats_first_row_with_id_word_as_data(first):
    assert read_labels(format_lines(map("\t".join, zip(first, "xyz", strict=True))), list("xyy"))[:2] == (
        list("xyz"),
        list("xyy"),
    )


def test_read_labels_matches_integers_in_any_notation():
    written = "1.000000000000000000e+00\n0.0\n1.\n1.10\n"
    assert read_labels("1\n0\n1\n1.1\n", written)[:2] == (["1", "0", "1", "1.1"], ["1", "0", "1", "1.10"])


def test_read_labels_keeps_paired_stray_quotes_in_tsv():
    gold = 'id\tlabel\ttext\n1\ta\t"so good\n2\tb\tbad\n3\ta\tfine"\n4\tb\tok\n'
    assert read_labels(gold, list("abab"))[0] == list("abab")


LOOKALIKES = ["id", "ID", "id_1", "id_2", "label", "text", "photo", "user id", "answer", "lat", "pred", "y", "0", "1"]
PIECES = [*LOOKALIKES, '"', '""', ",", ";", "|", "\t", "\n", "\r\n", " ", "\\", "'", "é", "5,a,", "\n7\tb\t", "{", "#"]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=5).map("".join).map(str.strip)
NAMES = st.sampled_from(LOOKALIKES) | AWKWARD.filter(bool)
ITEMS = st.lists(st.tuples(NAMES, NAMES, AWKWARD), min_size=1, max_size=8, unique_by=lambda item: item[0])


@st.composite
def draw_legal_file(draw):
    columns = draw(st.permutations(["id", "label", "text"]))
    # Such a row is the header again, as where two files were joined.
    items = draw(ITEMS.filter(lambda items: all(item[:2] != ("id", "label") for item in items)))
    assume(not find_multi_label_values(list({label for _, label, _ in items}), []))  # which are refused
    assume(len({label for _, label, _ in items}) == len({normalize_label(label) for _, label, _ in items}))
    frame = pd.DataFrame(items, columns=["id", "label", "text"])[columns]
    separator, ending = draw(st.sampled_from(",\t;|")), draw(st.sampled_from(["\n", "\r\n"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(stream := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([columns, *frame.to_numpy().tolist()])
    forms = [
        stream.getvalue(),
        frame.to_csv(sep=separator, quoting=quoting, lineterminator=ending, index=draw(st.booleans())),
        frame.to_json(orient=draw(st.sampled_from(["records", "split", "index", "columns", "table"]))),
    ]
    return items, draw(st.sampled_from(forms))


@settings(max_examples=200)
@given(draw_legal_file())
def test_read_labels_round_trips_legal_content(written):
    items, content = written
    gold_labels, predictions, gold, _ = read_labels(content, content, include_texts=True)
    ids, texts = (column.take(gold.items.row_items).to_pylist() for column in (gold.items.keys, gold.texts))
    assert list(zip(ids, gold_labels, texts, strict=True)) == items and predictions == gold_labels


@pytest.mark.parametrize("run", AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_read_labels_refuses_two_candidates_unless_one_is_named_as_prediction(run):
    with pytest.raises(UserError, match=r"cannot tell which column holds the answers. Set systems.columns.label="):
        read_labels(format_csv(GOLD), run)
