"""Geocoders that query a server and cache its responses."""
