"""The entry point of `python -m evalrunner`."""

from evalrunner.cli.main import main

main()
