"""Test the loading of training data, and of files with one row per post."""

import pandas as pd
import pytest
from geopy.distance import great_circle

from evalrunner import UserError, evaluate
from tests.support import campaigns, get_score


def build_posts(rows):
    return pd.DataFrame(rows, columns=["id", "user_id", "lat", "lon"])


def compute_error_km(posts, lat, lon):
    """Return the error of the prediction (`lat`, `lon`) for the user "u", whose home is computed from `posts`."""
    runs = {"s": {"u": {"lat": lat, "lon": lon}}}
    results = evaluate(posts, runs, granularities=[], settings={"task.per_post": True})
    return get_score(results, "distance", "s", "mean_km")


def test_training_ids_in_gold_raise():
    gold, runs = campaigns.simulate_geolocation("a")
    with pytest.raises(UserError, match="share 3 ids, such as id 'u0'"):
        evaluate(gold, runs, train=gold[:3])


def test_per_post_home_is_median_across_antimeridian():
    points = [(-17, 179.9), (-17, -179.9), (-17, 180), (-17, 180), (50, 0)]
    posts = build_posts([(index, "u", *point) for index, point in enumerate(points)])
    assert compute_error_km(posts, -17, -180) == pytest.approx(0, abs=1e-6)


REPEATED_POSTS = build_posts([(1, "u", 10, 10)] * 3 + [(2, "u", 20, 20), (3, "u", 20, 20)])


def test_per_post_repeated_row_with_post_id_counts_once():
    assert compute_error_km(REPEATED_POSTS, 20, 20) == pytest.approx(0)


def test_per_post_repeated_row_without_post_id_counts_each_time():
    expected = great_circle((10, 10), (20, 20), radius=6372.8).km
    assert compute_error_km(REPEATED_POSTS.drop(columns="id"), 20, 20) == pytest.approx(expected)
