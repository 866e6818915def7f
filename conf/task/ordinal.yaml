# Each item has an ordinal level: an integer, or one of task.views.label.labels=[lowest,...,highest].
kind: labels
sample: ordinal
views:
  label: {kind: ordinal}
