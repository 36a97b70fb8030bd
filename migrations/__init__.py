"""The schema, as numbered SQL files. Append only: a released file never changes."""
