"""Files that an older program could not read are tried again."""

from media.specimens import encoded, photo

from photosearch.catalog import files
from photosearch.indexing import indexer
from photosearch.media.formats import DECODING_VERSION
from photosearch.records import IndexReport


def test_a_file_that_failed_is_read_once_more_formats_can_be(library, pictures, monkeypatch):
    (pictures / "no end.jpg").write_bytes(encoded(photo())[:-2])
    with monkeypatch.context() as patch:
        patch.setattr(indexer, "DECODING_VERSION", DECODING_VERSION - 1)
        library.index(pictures)
        db = library._db
        with db.writing():
            files.mark_failed(db, files.find(db, pictures / "no end.jpg").id, "it is cut off", postponed=False)
        assert (library.index(pictures), library.status().failed) == (IndexReport(), 1)
    library.index(pictures)
    assert (library.status().failed, library.status().photos) == (0, 1)
