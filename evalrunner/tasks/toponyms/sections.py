"""The report's table of span counts, and its sentences on the matching rules."""

from collections.abc import Iterator

from evalrunner.report.document import Cell, Column, Row, Section, Table
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.results.tables import list_records
from evalrunner.tasks.toponyms.matching import MAX_MIDPOINT_DISTANCE
from evalrunner.tasks.toponyms.tables import COUNT_COLUMNS, SPAN_COUNTS

COUNT_HEADINGS = ("Correct", "Spurious", "Missed")  # of COUNT_COLUMNS
CONDITION_BY_RULE = {
    "near": f"the same text, ignoring case, and midpoints under {MAX_MIDPOINT_DISTANCE} characters apart",
    "exact": "the same offsets",
    "text": "the same text, ignoring case, anywhere in the document",
}


def build_counts_section(scoreboard: Scoreboard) -> Section:
    """Return the table of each run's correct, spurious and missed spans, as an addition to the section of scores."""
    table = scoreboard.results.get_table_or_empty(SPAN_COUNTS)
    rows = []
    for system in scoreboard.systems:
        for run, rule, *counts in list_records(table[table["system"] == system], "run", "match", *COUNT_COLUMNS):
            label = scoreboard.format_name(system) if run == system else run
            rows.append(Row(label, [Cell(rule), *(Cell(f"{count:,}", count) for count in counts)]))
    sentences = ["A spurious span is a predicted span without a match, and a missed span is a gold span without one."]
    sentences += [
        f"Under the rule {rule}, spans match if they have {CONDITION_BY_RULE[rule]}."
        for rule in table["match"].unique()
    ]
    columns = [Column("Rule", prose=True), *map(Column, COUNT_HEADINGS)]
    return Section("scores", "", tables=[Table("span-counts", "Span counts", " ".join(sentences), columns, rows)])


def list_findings(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield a warning if the reported systems were matched by different rules."""
    table = scoreboard.results.get_table_or_empty(SPAN_COUNTS)
    systems_by_rule = table[table["system"].isin(scoreboard.systems)].groupby("match")["system"].unique()
    if len(systems_by_rule) > 1:
        assignments = "; ".join(
            f"{rule} for {scoreboard.format_names(list(systems))}" for rule, systems in systems_by_rule.items()
        )
        yield f"Spans are matched by different rules ({assignments}), and a looser rule gives higher scores."


def describe_matching(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield the sentences of the methods paragraph on how spans were matched."""
    systems_by_rule = scoreboard.results.get_table_or_empty(SPAN_COUNTS).groupby("match", sort=False)["system"].unique()
    for rule, systems in systems_by_rule.items():
        statement = f"predicted span matches a gold span if they have {CONDITION_BY_RULE[rule]}."
        if len(systems_by_rule) > 1:
            yield f"For {scoreboard.all_runs_ranking.format_names(list(systems))}, a {statement}"
        else:
            yield f"A {statement}"
    if len(scoreboard.about.views) > 1:
        yield "For places and distances, a gold span that a system does not find is an unanswered item."
