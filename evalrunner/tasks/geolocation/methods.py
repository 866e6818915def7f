"""Describe the scoring of geolocation for the methods paragraph."""

import math
from collections.abc import Iterator

from evalrunner.data.view_kinds import CLASSES, DISTANCE
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.utils.text import join_words


def describe_scoring(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield a sentence on the geocoder and one on the distance formula, each only if a score depends on it."""
    yield from _describe_geocoder(scoreboard)
    yield from _describe_distances(scoreboard)


def _describe_geocoder(scoreboard: Scoreboard) -> Iterator[str]:
    if granularities := [view for view, kind in scoreboard.about.views.items() if kind == CLASSES.name]:
        noun = "levels" if len(granularities) > 1 else "level"
        yield (
            f"Places at the {join_words(granularities)} {noun} come from one geocoder ({scoreboard.about.geocoder}), "
            "for the gold standard and for all systems."
        )


def _describe_distances(scoreboard: Scoreboard) -> Iterator[str]:
    view_kinds, designs = scoreboard.about.views, scoreboard.about.designs or {}
    columns = [column for view in view_kinds for column in scoreboard.list_columns(view) if column.metric != "coverage"]
    if not any(view_kinds[column.view] == DISTANCE.name or column.metric.endswith("_or_place") for column in columns):
        return
    radius_km = scoreboard.results.config["task"]["radius_km"]
    sentence = f"Errors are great-circle distances on a sphere of radius {radius_km:,.10g} km"
    if any(scoreboard.has_missing_penalty(column) and designs[column.view].has_missing for column in columns):
        sentence += f", and the error of an unanswered item is half its circumference ({math.pi * radius_km:,.0f} km)"
    yield f"{sentence}."
