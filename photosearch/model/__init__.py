"""Turns pixels or text into unit vectors, and reads written text. Knows no database and no photo file."""
