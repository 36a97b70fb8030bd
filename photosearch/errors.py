"""Errors for the user. Each message names the cause and the remedy."""


class PhotosearchError(Exception):
    """Something that the user can mend."""


class QueryError(PhotosearchError):
    """A part of a query makes no sense."""


class ModelError(PhotosearchError):
    """The model or the device cannot be used."""


class MediaError(PhotosearchError):
    """One file cannot be read. The message is the reason, without the path."""
