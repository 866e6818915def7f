"""The data that tasks pass to the evaluation: views, with their items, targets and predictions."""
