# Each item is in one cluster, whose name is arbitrary.
kind: labels
sample: clustering
views:
  label: {kind: clusters}
