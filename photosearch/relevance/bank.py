from photosearch.relevance.background import signature, unit  # noqa: F401  # the module's former name
