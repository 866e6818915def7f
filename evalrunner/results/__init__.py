"""Result tables, their provenance and the ranking of systems."""
