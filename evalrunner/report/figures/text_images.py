"""Draws text as an image, for characters that pdflatex has no font for."""

from evalrunner.report.document import Chart
from evalrunner.report.figures import components


def draw_text_image(text: str) -> Chart:
    """Return a chart as wide as `text`. It is 1.3 em high with a depth of 0.3 em, as latex/text.tex assumes."""
    layer = {
        "data": components.build_data([{"text": text}]),
        "mark": {"type": "text", "x": 0, "y": 20, "fontSize": 20, "align": "left", "baseline": "alphabetic"},
        "encoding": {"text": {"field": "text"}},
    }
    return components.build_chart([layer], width=1, height=26, parameters={}, padding=0)
