"""The geocoder for user-defined polygons."""

from evalrunner.geocoding.regions.geocoder import Regions

__all__ = ["Regions"]
