# No protocol beyond the defaults.
