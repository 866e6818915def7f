"""`systems.quoted`: its layouts, its digits, and how percentages are told from proportions."""

from pathlib import Path

import pandas as pd
import pytest

from evalrunner import UserError, evaluate, load
from tests.support import campaigns

GOLD, RUNS = campaigns.simulate_geolocation("ab", n=30)
SETTINGS = {"task": "geolocation", "granularities": ["city", "country"], "tests": ["paired"]}
METRICS = ["acc", "acc_1km", "acc_25km", "median_km"]


def evaluate_quoted(table, **settings):
    if isinstance(table, str):
        Path("quoted.csv").write_text(table)
        table = "quoted.csv"
    return evaluate(GOLD, RUNS, metrics=METRICS, settings={"systems.quoted": table, **settings}, **SETTINGS)


def read_quoted(table, **settings):
    """Return the value and the decimal places of each quoted score."""
    rows = evaluate_quoted(table, **settings).quoted
    return list(zip(rows["value"], rows["decimals"], strict=True))


@pytest.mark.parametrize(
    "table",
    [
        "system,metric,value,source\nOld,acc_1km,8.0,old2008\nOld,country.acc,45.25,old2008\nOld,median_km,1234.5,old2008\n",
        'Method,Acc@1,country Acc,Median km,cite\nOld,8.0%,45.25 %,"1,234.5",old2008\n',
        "system;acc_1km (%);country.acc [%];median_km;acc_25km;source\nOld;8,0;45,25;1 234,5;–;old2008\n;;;;;\n",
        "system,view,metric,value,source\nOld,,acc_1km,.080,old2008\nOld,Country,acc,0.4525,old2008\n"
        "Old,distance,median_km,1234.5,old2008\nOld,distance,median_km,1234.5,old2008\n",
        [{"system": "Old", "acc_1km": "8.0%", "country.acc": 45.25, "median_km": 1234.5, "source": "old2008"}],
    ],
)
def test_quoted_table_is_equal_in_every_layout(table):
    assert evaluate_quoted(table).quoted.values.tolist() == [
        ["distance", "Old", "acc_1km", 0.08, 3, "old2008"],
        ["country", "Old", "acc", 0.4525, 4, "old2008"],
        ["distance", "Old", "median_km", 1234.5, 1, "old2008"],
    ]


def test_text_column_is_skipped_with_note():
    results = evaluate_quoted("system,acc_1km,Remarks\nOld,8.0,from the appendix\n")
    assert len(results.quoted) == 1 and "skipped the column 'Remarks'" in " ".join(results.about.notes)


def test_quoted_dataframe_loses_floating_point_error():
    assert read_quoted(pd.DataFrame({"system": ["Old"], "acc_1km": [16.9 / 100]})) == [(0.169, 3)]


def test_quoted_scores_change_no_other_table():
    plain, quoted = evaluate_quoted(None), evaluate_quoted("system,acc_1km\na,99.9\n")
    assert quoted.tables.keys() - plain.tables.keys() == {"quoted"}
    assert all(table.equals(quoted.tables[name]) for name, table in plain.tables.items())


def test_quoted_table_survives_saving():
    results = evaluate_quoted("system,acc_1km,source\nOld,8.0,\n=New,9.00,new2020\n")
    assert load(results.save("out", formats=[])).quoted.equals(results.quoted)


@pytest.mark.parametrize(
    ("rows", "expected", "expected_note"),
    [
        ("Old,0.6,12.0", [(0.006, 3), (0.12, 3)], "Old were read as percentages"),
        ("Old,0.06,0.12", [(0.06, 2), (0.12, 2)], "Old were read as proportions"),
        ("Old,0,3", [(0, 2), (0.03, 2)], "Old were read as percentages"),
        ("Old,2.5,\nNew,0.025,", [(0.025, 3), (0.025, 3)], "New were read as proportions"),
    ],
)
def test_scale_without_percent_sign_is_inferred_and_noted(rows, expected, expected_note):
    table = f"system,acc_1km,acc_25km\n{rows}\n"
    assert read_quoted(table) == expected
    assert expected_note in " ".join(evaluate_quoted(table).about.notes)


@pytest.mark.parametrize(
    ("rows", "expected_advice"),
    [
        ("Old,0.6,0.9", "Write 60% or 0.6%"),
        ("Old,0.105,28.0", "Write 10.5% or 0.105%"),
        ("Old,0.65,\nNew,12.5,", "Write 65% or 0.65%"),
        ("Old,0.65,12.5%", "Write 65% or 0.65%"),
    ],
)
def test_ambiguous_scale_raises(rows, expected_advice):
    with pytest.raises(UserError, match=f"could be a proportion or a percentage. {expected_advice}"):
        evaluate_quoted(f"system,acc_1km,acc_25km\n{rows}\n")


def test_quoted_dataset_selects_rows_with_scale_of_whole_table():
    table = "dataset,system,acc_1km\nsmall,Old,12.5\nlarge,Old,0.6\n"
    assert read_quoted(table, **{"systems.quoted_dataset": "large"}) == [(0.006, 3)]


def test_check_reports_invalid_quoted_table(cli):
    Path("quoted.csv").write_text("system,acc_1km\nOld,about 17\n")
    result = cli("check", *campaigns.write_campaign(Path(), GOLD, RUNS), "systems.quoted=quoted.csv", status=1)
    assert "expected a number or a percentage, found 'about 17'" in result.out


def test_quoted_dataset_without_rows_is_noted():
    results = evaluate_quoted("dataset,system,acc_1km\nsmall,Old,12.5\n", **{"systems.quoted_dataset": "large"})
    assert "quoted" not in results.tables and "has no scores on the data set 'large'" in " ".join(results.about.notes)


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        ("system,acc\nOld,45.2", "Write one of: city.acc, country.acc"),
        ("system,acc_1kn\nOld,45.2", "Did you mean 'acc_1km'"),
        ("system,year,acc_1km\nOld,2008,45.2", "'year' of 'Old' is not among"),
        ("system,view,acc\nOld,contry,45.2", "Did you mean 'country'"),
        ("system,acc_1km\nOld,145.2", "expected a value from 0 to 100%, found 145.2%"),
        ("system,median_km\nOld,-3", "expected a value at least 0"),
        ("system,median_km\nOld,45%", "median_km is not a proportion"),
        ('system,median_km\nOld,"1,234"', "could mark thousands or decimals"),
        ("system,acc_1km\nOld,16.9 ± 0.3", "expected a number or a percentage, found '16.9 ± 0.3'"),
        ("system,acc_1km\nOld,16.9\nOld,17.0", "occurs twice"),
        ("system,acc_1km\nOld,16.9\n,17.0", "'17.0' has no system"),
        ("system,acc_1km\nOld,-", "found none"),
        ("system,acc_1km,source\nOld,16.9,a}\\input{b", "expected a BibTeX key"),
        ("dataset,system,acc_1km\nx,Old,16.9\ny,Old,17.0", "systems.quoted_dataset=x"),
        ("dataset,system,acc_1km\nx,Old,16.9\n,New,17.0", "expected the name of its data set"),
    ],
)
def test_invalid_quoted_table_raises(table, expected_message):
    with pytest.raises(UserError, match=expected_message):
        evaluate_quoted(table + "\n")
