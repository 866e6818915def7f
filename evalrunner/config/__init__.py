"""Composes a typed `Config` from YAML files and overrides, with Hydra. `composer.Composer` is the entry point."""
