"""Turns result tables into reports.

`outline` assembles a `Document` from a `Scoreboard`, with content from `sections`, `findings` and `methods` and
charts from `figures`. `renderers` writes the document as HTML, LaTeX or text.
"""
