"""Turns coordinates into the names of places, offline, with data from GeoNames."""
