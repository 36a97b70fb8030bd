"""Pixels or text become unit vectors. Knows no database and no photo file."""
