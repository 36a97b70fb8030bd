"""Compares the disk with the catalog, with no model and without decoding a picture."""
