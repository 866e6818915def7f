"""The validation of tables of published scores."""

import pandas as pd
import pytest

from evalrunner import UserError, evaluate


def write_table(path, system, accuracy):
    pd.DataFrame({"view": ["city"], "system": system, "metric": "acc", "value": accuracy}).to_csv(path, index=False)


@pytest.mark.parametrize(("value", "message"), [("52.9", "not a percentage"), ("1,928", "thousands or decimals")])
def test_ambiguous_value_raises(value, message):
    table = pd.DataFrame({"view": ["city"], "system": "mine", "metric": "acc", "value": value})
    with pytest.raises(UserError, match=message):
        evaluate(task="scores", settings={"task.table": table})


@pytest.mark.parametrize(
    ("system", "accuracy", "message"), [("theirs", 52.9, "not a percentage"), ("mine", 0.5, "a system named 'mine'")]
)
def test_error_in_other_table_names_its_setting(system, accuracy, message):
    write_table("main.csv", "mine", 0.5)
    write_table("other.csv", system, accuracy)
    with pytest.raises(UserError, match=rf"task\.other_tables\.Earlier: .*{message}"):
        evaluate(task="scores", settings={"task.table": "main.csv", "task.other_tables": {"Earlier": "other.csv"}})


def test_heading_without_other_tables_fails(cli):
    error = cli("task=scores", "task.heading=A", "tracking=none", "report.formats=[]", status=1).err
    assert "task.heading has no effect" in error
