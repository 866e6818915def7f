"""One module for each command, with a function `run_command(arguments)` that returns the exit code."""

NAMED_COMMANDS = ("check", "render", "log", "ui", "completion")
DEFAULT_COMMAND = "evaluate"  # runs if the command line names no command
