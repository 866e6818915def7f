"""The built-in tasks, one package each. They are loaded through `evalrunner.task_api.registry`."""
