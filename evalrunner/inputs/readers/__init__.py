"""Read one gold or run file, with a module for each type of prediction."""
