"""A query is parsed, filtered, ranked and cut off."""
