"""Tables as fixed-width text."""

from evalrunner.report.document import Cell, Column, Row, Table
from evalrunner.report.renderers.text_grid import format_grid

TABLE = Table("scores", "", "", [Column("Acc")], [Row("mine", [Cell("0.9", 0.9, bold=True, marks="b")], letter="a")])


def test_format_grid_with_annotations_prints_letter_and_marks():
    assert list(format_grid(TABLE, show_annotations=True))[-1] == "a mine  *0.9 (b)"


def test_format_grid_without_annotations_prints_only_score():
    assert list(format_grid(TABLE, show_annotations=False))[-1].split() == ["mine", "*0.9"]
