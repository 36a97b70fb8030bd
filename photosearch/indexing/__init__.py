"""Walks folders, reconciles them with the catalog, and embeds what is new."""
