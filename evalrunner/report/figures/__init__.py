"""Charts as Vega-Lite specifications. The HTML page and, through vl-convert, the PDF use the same specification."""
