"""One evaluation, the same for every task: from a config to result tables. `pipeline.evaluate` is the entry point."""
