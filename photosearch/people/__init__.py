"""Who is in a photo: groups of faces, names, and corrections."""
