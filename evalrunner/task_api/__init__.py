"""The interface between tasks and the evaluation: `Task`, `TaskData`, and the registry of task classes."""
