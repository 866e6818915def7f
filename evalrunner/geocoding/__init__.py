"""Geocoders, which map points to places, and the resolution of place names."""
