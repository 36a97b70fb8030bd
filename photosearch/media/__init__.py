"""A file becomes upright RGB frames and metadata. Knows no database and no model."""
