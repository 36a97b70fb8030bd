"""The query language: from what the user typed to a `Query`. It knows no vector."""
