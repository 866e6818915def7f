"""The task whose predictions are classes, ordinal levels or clusters: RepLab's subtasks, and those declared in YAML."""
