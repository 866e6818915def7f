"""Access to an MLflow store. Only the worker process imports this package."""
