# Each item has one class.
kind: labels
sample: classification
views:
  label: {kind: classes}
