"""Renders a document as HTML, LaTeX or text, through the Jinja templates in templates/."""
