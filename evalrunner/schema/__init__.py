"""The dataclasses that declare the settings: their types, their valid values, and when they have an effect."""
