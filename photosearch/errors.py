"""Errors for the user. Each message names the cause and the remedy."""


class PhotosearchError(Exception):
    """Something that the user can mend."""


class DamagedLibrary(PhotosearchError):
    """The database is cut short, overwritten or gone, and `restore` is needed."""


class NothingIndexed(PhotosearchError):
    def __init__(self) -> None:
        super().__init__("Nothing is indexed yet. Run `photosearch index FOLDER` first.")


class QueryError(PhotosearchError):
    """A part of a query makes no sense."""


class UnclearFace(PhotosearchError):
    """A photo that was given for a person has no face, or several. The remedy is the command line's."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause


class ModelError(PhotosearchError):
    """The model or the device cannot be used."""


class MediaError(PhotosearchError):
    """One file cannot be read. The message is the reason, without the path."""


class MachineError(MediaError):
    """The file cannot be read now, through no fault of its own. It is tried again later."""


class BrokenInstall(MachineError):
    """A package that a whole stage needs does not load, so no other photo is tried either."""
