from photosearch.relevance.cutoff import reviewed_matches  # noqa: F401  # where it used to be
