"""Runs a composed config: checks the settings, evaluates, saves the results and logs them to MLflow."""
