"""The `Metric` type, its input `Tally`, and the metrics that several tasks share."""
