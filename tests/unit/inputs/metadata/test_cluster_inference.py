"""The rule of `stats.cluster_by=auto`."""

import numpy as np
import pyarrow as pa
import pytest

from evalrunner.inputs.metadata.cluster_inference import infer_clusters, is_cluster_column


def list_partitions(clusters):
    return [(way.name, way.count) for way in clusters.partitions] if clusters else []


@pytest.mark.parametrize(
    "name", ["AUTHOR", "user.screen_name", "Article ID", "docid", "speaker", "story_id", "sessionId", "product_id"]
)
def test_is_cluster_column_accepts_sources(name):
    assert is_cluster_column(name)


@pytest.mark.parametrize("name", ["id", "user_country", "document_type", "label_id", "city_id", "subject", "valid"])
def test_is_cluster_column_rejects_attributes(name):
    assert not is_cluster_column(name)


@pytest.mark.parametrize(
    ("group_count", "group_size", "is_clustered"),
    [(2, 200, False), (9, 10, False), (9, 4, True), (10, 200, True), (1, 5, False), (50, 1, False)],
)
def test_infer_clusters_treats_few_large_groups_as_strata(group_count, group_size, is_clustered):
    clusters = infer_clusters({"author": np.repeat(np.arange(group_count), group_size)})
    assert list_partitions(clusters) == ([("author", group_count)] if is_clustered else [])


def test_infer_clusters_gives_empty_cells_singleton_clusters():
    assert infer_clusters({"author": np.array([7, -1, 7, -1, 3])}).codes.tolist() == [1, 2, 1, 3, 0]


def test_infer_clusters_drops_nested_partitions_and_keeps_crossed_ones():
    index = np.arange(600)
    columns = {"turn_id": index // 2, "session_id": index // 10, "speaker": index % 25, "label_id": index % 20}
    assert list_partitions(infer_clusters(columns)) == [("session_id", 60), ("speaker", 25)]
    assert list_partitions(infer_clusters(dict(reversed(columns.items())))) == [("session_id", 60), ("speaker", 25)]


@pytest.mark.parametrize(
    ("template", "prefix_count", "size", "start", "is_clustered"),
    [
        ("{}-{}", 20, 5, 0, True),
        ("dia{}_utt{}", 20, 5, 1, True),
        ("{}-{}", 20, 5, 100, False),
        ("split{}-{}", 3, 50, 0, False),
        ("language{}/{}", 12, 250, 0, False),
    ],
)
def test_infer_clusters_uses_id_prefixes(template, prefix_count, size, start, is_clustered):
    ids = pa.array([template.format(prefix, start + i) for prefix in range(prefix_count) for i in range(size)])
    assert list_partitions(infer_clusters({}, ids)) == ([("id prefix", prefix_count)] if is_clustered else [])


@pytest.mark.parametrize(
    ("point_count", "size", "is_clustered"), [(100, 3, True), (32, 10, False), (200, 30, False), (300, 1, False)]
)
def test_infer_clusters_uses_points_only_if_many_and_small(point_count, size, is_clustered):
    latitudes = np.repeat(np.arange(point_count) / 10, size)
    clusters = infer_clusters({}, points=(latitudes, latitudes + 1))
    assert list_partitions(clusters) == ([("gold point", point_count)] if is_clustered else [])
