"""Renders a report as LaTeX, and builds the data from which an HTML page copies a table as it is displayed."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import jinja2
from markupsafe import Markup

from evalrunner.report.document import Cell, Document, MethodsParagraph, Row, Table, Variant, split_at_names
from evalrunner.report.renderers.escaping import LatexEscaper
from evalrunner.report.renderers.latex_layout import (
    BREAKABLE_TOKEN_PATTERN,
    LINE_HEIGHT,
    NARROW_PAGE,
    ROW_GROUP_SPACING,
    TWO_COLUMN_PAGE,
    Layout,
    compute_layout,
    compute_max_rows_height,
    estimate_label_width,
    estimate_text_height,
    estimate_text_width,
)
from evalrunner.report.renderers.table_layout import compute_decimal_padding
from evalrunner.report.renderers.templates import create_environment
from evalrunner.utils.errors import UserError
from evalrunner.utils.text import BIBTEX_KEY_PATTERN

# table.tex starts the line of each row with the id of its panel between NUL characters, which escaped text never has.
ROW_MARKER_PATTERN = re.compile(r"\0(\w+)\0")
ROW_LINE_PATTERN = re.compile(r"(?m)^\0.*")
HANGING_INDENT = r"\raggedright\hangindent=0.7em"  # distinguishes the second line of a name from the next name
VARIANT_TEXT_WIDTH = 100  # in points. Text in a table variant is wrapped at this width


class LatexWriter:
    """Renders the LaTeX files of one report.

    Args:
        signature: The version and settings of the evaluation, which are printed under each table.

    Attributes:
        escape: The escaper, which records the text images that the rendered files refer to.
    """

    def __init__(self, signature: str) -> None:
        self.signature = signature
        self.escape = LatexEscaper()
        self._sources_by_table_id: dict[str, str] = {}

    def render_report(self, report: Document) -> str:
        """Return report.tex, which includes the files of the tables and figures of `report`."""
        return self._environment.get_template("report.tex").render(report=report)

    def render_methods(self, paragraph: MethodsParagraph | None) -> dict[str, str]:
        """Return the contents of methods.tex and methods.bib by file name, or nothing if `paragraph` is None."""
        if paragraph is None:
            return {}
        source = self._environment.get_template("methods.tex").render(sentences=paragraph.sentences)
        return {"methods.tex": source, "methods.bib": paragraph.bibtex}

    def render_table(self, table: Table) -> str:
        """Return `table` as one or more floats."""
        return ROW_MARKER_PATTERN.sub("", self._render_with_row_markers(table))

    def build_sortable_source(self, table: Table) -> dict[str, object]:
        """Return the data with which tables.js reorders the rows in the LaTeX of `table`.

        Returns:
            `lines`, the lines of the source, and `rowLineIndices`, the line index of each row in each panel.
        """
        line_indices_by_panel = defaultdict(list)
        for index, line in enumerate(self._render_with_row_markers(table).split("\n")):
            if marker := ROW_MARKER_PATTERN.match(line):
                line_indices_by_panel[marker[1]].append(index)
        return {"lines": self.render_table(table).split("\n"), "rowLineIndices": list(line_indices_by_panel.values())}

    def build_variant_template(self, table: Table, variants: Collection[Variant]) -> dict[str, object]:
        """Return the data with which tables.js builds the LaTeX of any of the `variants` of `table`.

        Returns:
            `template` and `continuationTemplate`, the sources of the first and of any further float, with the
            placeholders @TITLE, @REMARK and @ROWS; `escapedTexts`, a `[text, latex]` pair for each text that differs
            from its LaTeX; and, in points, the `maxRowsHeight` of one float, the `rowHeight` of one line, the
            `subheadingHeight`, and `wrappedHeights`, a `[text, height]` pair for each text of several lines.
        """
        # A separate escaper, because writing the text images of every variant would be slow.
        escape = LatexEscaper()
        text_indices = [0, *(index for index, column in enumerate(table.columns, 1) if column.prose)]
        rows = [row for variant in variants for row in variant.rows if len(row) > 1]
        cell_texts = dict.fromkeys(row[index] for row in rows for index in text_indices)
        latex_by_text = {text: _escape_and_wrap(escape, text, VARIANT_TEXT_WIDTH) for text in cell_texts}
        latex_by_text |= {text: escape(text) for variant in variants for text in (variant.title, variant.remark)}
        latex_by_text |= {row[0]: escape(row[0]) for variant in variants for row in variant.rows if len(row) == 1}

        placeholder_row = Row("", [Cell() if column.prose else Cell("0", 0) for column in table.columns])
        placeholder_table = replace(table, title="@TITLE", remark="@REMARK", rows=[placeholder_row])
        layout = replace(compute_layout(placeholder_table, TWO_COLUMN_PAGE, self.signature), is_full_width=True)
        layout = replace(layout, floats=[layout.floats[0]] * 2)
        source = self._render_layouts(placeholder_table, [layout], has_text_images=bool(escape.text_images))
        template, separator, continuation = ROW_LINE_PATTERN.sub("@ROWS", source).rpartition(r"\begin{table*}")
        longest_caption_table = replace(
            placeholder_table,
            title=max((variant.title for variant in variants), key=len, default=""),
            remark=max((variant.remark for variant in variants), key=len, default=""),
        )
        heights = {text: estimate_text_height(text, VARIANT_TEXT_WIDTH) for text in cell_texts}
        return {
            "template": template,
            "continuationTemplate": separator + continuation,
            "escapedTexts": [[text, latex] for text, latex in latex_by_text.items() if text != latex],
            "maxRowsHeight": round(compute_max_rows_height(longest_caption_table, layout, self.signature)),
            "rowHeight": LINE_HEIGHT,
            "subheadingHeight": LINE_HEIGHT + ROW_GROUP_SPACING,
            "wrappedHeights": [[text, height] for text, height in heights.items() if height > LINE_HEIGHT],
        }

    def _render_with_row_markers(self, table: Table) -> str:
        if table.id not in self._sources_by_table_id:
            wide_layout = compute_layout(table, TWO_COLUMN_PAGE, self.signature)
            narrow_layout = compute_layout(table, NARROW_PAGE, self.signature)
            # A page with one column treats `table*` as `table`, so `is_full_width` alone needs no second layout.
            is_equivalent = replace(narrow_layout, is_full_width=wide_layout.is_full_width) == wide_layout
            layouts = [wide_layout] if is_equivalent else [narrow_layout, wide_layout]
            self._sources_by_table_id[table.id] = self._render_layouts(table, layouts)
        return self._sources_by_table_id[table.id]

    def _render_layouts(self, table: Table, layouts: Sequence[Layout], has_text_images: bool = False) -> str:
        return self._environment.get_template("table.tex").render(
            table=table,
            layouts=layouts,
            decimal_padding=compute_decimal_padding(table),
            signature=self.signature,
            has_text_images=has_text_images,
            wide_page_width=TWO_COLUMN_PAGE.text_width,
        )

    @cached_property
    def _environment(self) -> jinja2.Environment:
        # The unused context stops Jinja from applying this at compile time, when no text image would be recorded.
        @jinja2.pass_eval_context
        def escape_unless_safe(_context: object, value: object) -> object:
            return value if hasattr(value, "__html__") else self.escape(value)

        def wrap_text(text: str, width: float, position: str = "t", alignment: str = HANGING_INDENT) -> Markup:
            return Markup(_escape_and_wrap(self.escape, text, width, position, alignment))

        def format_row_label(row: Row, width: float) -> Markup:
            if not row.citations:
                return wrap_text(row.marked_label, width)
            # The width of a citation depends on the paper's style, so the label always has a box that it can wrap in.
            content = rf"{_escape_breakable(self.escape, row.marked_label)} {_format_citation(row.citations)}"
            return Markup(_enclose_in_box(content, min(estimate_label_width(row), width)))

        # Jinja's default delimiters clash with LaTeX's braces.
        environment = create_environment(
            "latex",
            block_start_string="<%",
            block_end_string="%>",
            variable_start_string="<<",
            variable_end_string=">>",
            comment_start_string="<#",
            comment_end_string="#>",
            finalize=escape_unless_safe,
        )
        environment.filters |= {
            "split_at_names": split_at_names,
            "wrap_text": wrap_text,
            "format_row_label": format_row_label,
        }
        return environment


def _escape_and_wrap(
    escape: LatexEscaper, text: str, width: float, position: str = "t", alignment: str = HANGING_INDENT
) -> str:
    r"""Return the LaTeX of `text`, in a `\parbox` if it is wider than `width`.

    Args:
        escape: The escaper.
        text: The plain text.
        width: The maximum width in points.
        position: The line that is aligned with the adjacent cells: "t" for the top one, "b" for the bottom one.
        alignment: The commands that align the text in the box.
    """
    if estimate_text_width(text) <= width:
        return escape(text)
    return _enclose_in_box(_escape_breakable(escape, text), width, position, alignment)


def _escape_breakable(escape: LatexEscaper, text: str) -> str:
    """Return the LaTeX of `text`, with a permitted line break after each token."""
    tokens = BREAKABLE_TOKEN_PATTERN.findall(text)
    return "".join(
        escape(token) + (r"\allowbreak{}" if token.strip() and next_token.strip() else "")
        for token, next_token in zip(tokens, [*tokens[1:], ""], strict=False)
    )


def _enclose_in_box(content: str, width: float, position: str = "t", alignment: str = HANGING_INDENT) -> str:
    return rf"\parbox[{position}]{{{width:.0f}pt}}{{{alignment}\strut {content}\strut}}"


def _format_citation(keys: Sequence[str]) -> str:
    """Return the command that cites `keys`. They cannot be escaped, and may come from an edited quoted.csv."""
    for key in keys:
        if not BIBTEX_KEY_PATTERN.fullmatch(key):
            raise UserError(f"Cannot cite {key!r}: expected a BibTeX key of ASCII letters, digits and _:./+-.")
    return rf"\cite{{{','.join(keys)}}}"
