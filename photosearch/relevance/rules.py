from photosearch.relevance.labels import confidence  # noqa: F401  # where it used to be
