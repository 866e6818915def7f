"""Read `systems.quoted`: scores from other papers, with the digits that they were given."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from evalrunner.inputs import cells
from evalrunner.inputs.column_names import match_names
from evalrunner.inputs.discovery.sources import InMemory, Source, resolve_source
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.readers import score_table
from evalrunner.inputs.schema import Schema
from evalrunner.inputs.table import InputTable
from evalrunner.schema.fields import Input
from evalrunner.utils.errors import UserError

SETTING = "systems.quoted"
ROLE_MATCHERS = score_table.ROLE_MATCHERS | {
    "system": match_names("system", "run", "model", "method"),
    "dataset": match_names("dataset", "data set"),
    "source": match_names("source", "cite", "citation"),
}
NUMBER_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
NO_SCORE_PATTERN = re.compile(r"[-–—]*|n/?a|nan|null|none", re.IGNORECASE)
PERCENT_HEADING_PATTERN = re.compile(r"\s*[(\[]?\s*%\s*[)\]]?$")
MAX_SIGNIFICANT_DIGITS = 12  # further digits of a number from a spreadsheet or a DataFrame are floating-point error


@dataclass(frozen=True)
class QuotedScore:
    """One score as it is written. `dataset`, `view` and `source` are empty where the table does not give them."""

    system: str
    metric: str
    number: Decimal
    has_percent_sign: bool
    dataset: str
    view: str
    source: str

    def describe(self) -> str:
        """Return the score's name for messages."""
        return f"'{self.metric}' of '{self.system}'" + (f" on '{self.dataset}'" if self.dataset else "")


def read_quoted_scores(setting: Input, input_log: InputLog) -> list[QuotedScore]:
    """Return the scores in the table that `setting` names, or none if it is None.

    The table has the columns `metric` and `value`, or else a column per metric.
    """
    if setting is None:
        return []
    with open_table(_resolve_table(setting), Schema(ROLE_MATCHERS), input_log) as table:
        table.require_role("system")
        for role in ("dataset", "view", "source"):
            table.find_role(role)
        if not (scores := list(_iterate_scores(table))):
            raise UserError("expected at least one score, found none.")
        if table.roles.get("dataset") is not None and (unassigned := [s for s in scores if not s.dataset]):
            raise UserError(f"{unassigned[0].describe()}: expected the name of its data set, found an empty cell.")
        return scores


def list_quoted_datasets(setting: Input) -> list[str] | None:
    """Return the names in the column `dataset` of the table that `setting` names, or None if it has no such column."""
    return (
        list(dict.fromkeys(score.dataset for score in read_quoted_scores(setting, InputLog()) if score.dataset)) or None
    )


def _resolve_table(setting: Input) -> Source:
    """Return the source of `setting`, which can also be a list of records from YAML."""
    if isinstance(setting, list) and setting and all(isinstance(record, dict) for record in setting):
        return InMemory(SETTING, setting)
    return resolve_source(setting, SETTING)


def _iterate_scores(table: InputTable) -> Iterator[QuotedScore]:
    value_columns = _find_value_columns(table)
    keys = {role: cells.clean_text(table.get_cells(role)).to_pylist() for role in table.roles}
    values = {column: cells.clean_text(table.raw.get_column(column)).to_pylist() for column in value_columns}
    table.check_well_formed((~table.find_blank_rows()).nonzero()[0])
    for row in range(len(table)):
        key = dict.fromkeys(ROLE_MATCHERS, "") | {role: texts[row] for role, texts in keys.items()}
        for column, texts in values.items():
            if NO_SCORE_PATTERN.fullmatch(texts[row]):
                continue
            heading = table.get_name(column).strip()
            metric = key["metric"] if "metric" in keys else heading
            if not key["system"] or not metric:
                missing_role = "metric" if key["system"] else "system"
                raise UserError(f"the score {cells.quote_cell(texts[row])} has no {missing_role}.")
            text = unicodedata.normalize("NFKC", texts[row])
            yield QuotedScore(
                system=key["system"],
                metric=PERCENT_HEADING_PATTERN.sub("", metric),
                number=_parse_number(text.removesuffix("%").rstrip("\\ "), f"'{metric}' of '{key['system']}'"),
                has_percent_sign=text.endswith("%") or any(map(PERCENT_HEADING_PATTERN.search, (metric, heading))),
                dataset=key["dataset"],
                view=key["view"],
                source=key["source"],
            )


def _find_value_columns(table: InputTable) -> list[int]:
    """Return the column `value` if `table` has a column `metric`, or else the columns with numbers and no role."""
    if table.find_role("metric"):
        table.require_role("value")
        return [table.roles["value"]]
    columns = table.get_unassigned_columns()
    for column in list(columns):
        texts = [text for text in cells.clean_text(table.raw.get_column(column)).to_pylist() if text]
        if not any(NO_SCORE_PATTERN.fullmatch(text) or any(map(str.isdigit, text)) for text in texts):
            columns.remove(column)
            table.add_note(f"skipped the column {cells.quote_cell(table.get_name(column))}, which has no numbers.")
    table.reserved_columns.update(columns)
    return columns


def _parse_number(text: str, description: str) -> Decimal:
    """Return `text` as a number that keeps its trailing zeros. `description` names the score in errors."""
    if score_table.AMBIGUOUS_COMMA_PATTERN.fullmatch(text):
        raise UserError(f"{description} is {text}, whose comma could mark thousands or decimals. Write 1234 or 1.234.")
    plain_text = score_table.THOUSANDS_SEPARATOR_PATTERN.sub("", text).replace(",", ".").replace("−", "-")
    if not NUMBER_PATTERN.fullmatch(plain_text):
        raise UserError(f"{description}: expected a number or a percentage, found {cells.quote_cell(text)}.")
    number = Decimal(plain_text)
    if len(number.as_tuple().digits) > MAX_SIGNIFICANT_DIGITS:
        return Decimal(f"{float(number):.{MAX_SIGNIFICANT_DIGITS}g}")
    return number
