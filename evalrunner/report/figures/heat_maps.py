"""Annotated heat maps in blue and orange, which are distinguishable under color blindness."""

from collections.abc import Sequence

import numpy as np

from evalrunner.report.document import Chart
from evalrunner.report.figures import components
from evalrunner.utils.arrays import Bools, Floats

# The colors at an intensity of 1. An intensity of 0 is white.
BLUE_RGB = (8, 81, 156)
ORANGE_RGB = (166, 54, 3)
GRAY_RGB = (60, 60, 60)
WHITE_TEXT_THRESHOLD = 0.7  # the intensity above which a cell has white text
CELL_HEIGHT = 22
LABEL_WRAP_WIDTH = 200  # in characters, so that labels stay on one line
ABOVE_DIAGONAL, ON_DIAGONAL, BELOW_DIAGONAL = range(3)


def draw_correlation_heat_map(
    rows: Sequence[str], columns: Sequence[str], texts: np.ndarray, tau: Floats, is_insignificant: Bools
) -> Chart:
    """Plot a matrix of rank correlations, blue where positive and orange where negative.

    `rows` and `columns` are the axis labels. `tau` has Kendall's τ, and `texts` has it formatted, or "" to omit the
    cell. The cells where `is_insignificant` is true are pale.
    """
    return _draw_heat_map(
        rows,
        columns,
        texts=np.char.replace(texts, "-", "−"),
        tooltip_formats=np.where(is_insignificant, "τ = {}, not significant", "τ = {}"),
        base_colors=np.array([BLUE_RGB, ORANGE_RGB])[(tau < 0).astype(int)],
        intensities=np.where(is_insignificant, 0.06, 0.2 + 0.8 * np.nan_to_num(tau) ** 2),
        cell_width=42,
    )


def draw_concordance_heat_map(labels: Sequence[str], texts: np.ndarray, proportions: Floats) -> Chart:
    """Plot how often the significance tests named in `labels` agree on a pair of systems.

    `proportions` is a square matrix: agreements are above the diagonal, a test's significant pairs on it, and
    contradictions below it. `texts` has the same values as formatted percentages.
    """
    indices = range(len(labels))
    regions = ON_DIAGONAL + np.sign(np.subtract.outer(indices, indices))
    tooltip_formats = np.array(["agree on {}% of pairs", "significant for {}% of pairs", "contradict on {}% of pairs"])
    # Even a few contradictions matter, so their color scale is steeper.
    scaled_proportions = np.where(regions == BELOW_DIAGONAL, np.sqrt(proportions), proportions)
    return _draw_heat_map(
        labels,
        labels,
        texts=texts,
        tooltip_formats=tooltip_formats[regions],
        base_colors=np.array([BLUE_RGB, GRAY_RGB, ORANGE_RGB])[regions],
        intensities=0.05 + 0.95 * scaled_proportions,
        cell_width=30,
    )


def _draw_heat_map(
    row_labels: Sequence[str],
    column_labels: Sequence[str],
    *,
    texts: np.ndarray,
    tooltip_formats: np.ndarray,
    base_colors: np.ndarray,
    intensities: Floats,
    cell_width: int,
) -> Chart:
    """Return a heat map of the cells whose text is not empty.

    Args:
        row_labels: The labels of the y axis.
        column_labels: The labels of the x axis.
        texts: The text of each cell.
        tooltip_formats: The tooltip of each cell, with `{}` for its text.
        base_colors: The RGB color of each cell at full intensity, of shape `(rows, columns, 3)`.
        intensities: The intensity of each cell, from 0 to 1.
        cell_width: The width of a cell in pixels.
    """
    fill_colors = np.rint(255 + (base_colors - 255) * intensities[..., None]).astype(int)
    cells = []
    for row, column in np.argwhere(texts != "").tolist():
        text = str(texts[row, column])
        labels = " and ".join(dict.fromkeys([row_labels[row], column_labels[column]]))
        cells.append(
            {
                "row": row,
                "column": column,
                "text": text,
                "tooltip": f"{labels}: {tooltip_formats[row, column].format(text)}",
                "fill": "#{:02x}{:02x}{:02x}".format(*fill_colors[row, column]),
                "textColor": "white" if intensities[row, column] > WHITE_TEXT_THRESHOLD else "black",
            }
        )

    encoding = {
        "x": components.encode_labeled_index("column", "columns", len(column_labels), labelAngle=-45),
        "y": components.encode_labeled_index("row", "rows", len(row_labels)),
    }
    for channel in encoding.values():
        channel["scale"]["paddingInner"] = 0.06
    layers = [
        components.build_tooltip_layer({"type": "rect"}, _encode_literal_color("fill")),
        {"mark": {"type": "text"}, "encoding": _encode_literal_color("textColor") | {"text": {"field": "text"}}},
    ]
    parameters = {
        "rows": components.wrap_labels(row_labels, LABEL_WRAP_WIDTH),
        "columns": components.wrap_labels(column_labels, LABEL_WRAP_WIDTH),
    }
    width, height = cell_width * len(column_labels), CELL_HEIGHT * len(row_labels)
    data = components.build_data(cells)
    return components.build_chart(layers, width, height, parameters, data=data, encoding=encoding)


def _encode_literal_color(field: str) -> components.Spec:
    return {"color": {"field": field, "type": "nominal", "scale": None}}
