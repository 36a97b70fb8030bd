"""Coordinates become the names of places, offline, from GeoNames."""
