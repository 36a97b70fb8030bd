"""Decides whether a photo shows what a text names: for search results, exclusions and auto tags alike."""
