"""Test how `geocoder=labels` compares the place names of a run with those of the gold."""

import pytest

from tests.support.geolocation import build_table, compute_accuracies


@pytest.mark.parametrize(
    ("gold_names", "predicted_names", "is_correct"),
    [
        (("Duluth", "MN", "USA"), ("duluth", "Minnesota", "United States"), True),
        (("Springfield", "", "US"), ("Springfield", "Illinois", "USA"), True),
        (("Smallville", "", "US"), ("Smallville", "Kansas", "USA"), True),
        (("Smallville", "KS", "US"), ("Smallville", "Kansas", "USA"), True),
        (("Smallville", "KS", "US"), ("Smallville", "Iowa", "USA"), False),
        (("Jakarta", "DKI", "ID"), ("Jakarta", "Jakarta", "Indonesia"), True),
        (("Hong Kong", "", "HK"), ("Hong Kong", "Hong Kong", "China"), True),
        (("Brooklyn", "NY", "US"), ("Queens", "NY", "US"), False),
        (("Springfield", "s1", "US"), ("Springfield", "s2", "US"), False),
        (("Paris 75001", "", "FR"), ("Paris 75002", "", "FR"), False),
        (("-12", "", ""), ("12", "", ""), False),
    ],
)
def test_labels_compare_resolved_cities(gold_names, predicted_names, is_correct):
    columns = ("city", "state", "country")
    gold, run = ({1: dict(zip(columns, names, strict=True))} for names in (gold_names, predicted_names))
    assert compute_accuracies(gold, run, geocoder="labels")["city"] == is_correct


def test_labels_split_full_place_name():
    gold = build_table(city=["Duluth", "Smallville", "Paris"], state=["MN", "KS", "TX"], country="US")
    run = build_table(place=["Duluth, Minnesota", "Smallville, Kansas, USA", "Paris, France"])
    assert compute_accuracies(gold, run, geocoder="labels") == {"city": 2 / 3, "state": 2 / 3, "country": 2 / 3}


@pytest.mark.parametrize(
    ("gold_names", "predicted_names", "granularity", "is_correct"),
    [
        ({"country": "AQ"}, {"country": "Benin"}, "country", False),
        ({"country": "AQ"}, {"country": "Antarctica"}, "country", True),
        ({"country": "US"}, {"country": "Texas"}, "country", False),
        ({"city": "Lubumbashi", "country": "CD"}, {"city": "Lubumbashi", "country": "Congo"}, "country", True),
        ({"city": "Smallville, KS"}, {"city": "Bigville, KS"}, "city", False),
        ({"place": "Paris, France"}, {"place": "Paris, but I am not sure"}, "city", False),
    ],
)
def test_labels_apply_name_rules(gold_names, predicted_names, granularity, is_correct):
    assert compute_accuracies({1: gold_names}, {1: predicted_names}, geocoder="labels")[granularity] == is_correct
