"""Zeroes the unused space inside a database's pages. It runs as a script, with the standard library only.

`secure_delete` zeroes a row where it lies. But when SQLite moves rows between pages, it can leave the old bytes in the
gap between a page's cell pointers and its cells, so about one deleted row in 500 can still be read there. VACUUM would
remove those by writing the whole library anew, which takes seconds and needs as much free space again. This reads the
page headers and writes only the gaps that hold something. SQLite never reads a gap.

It needs a process of its own, because closing a file drops all of the process's POSIX locks on it, SQLite's included.
The page layout is in section 1.6 of https://www.sqlite.org/fileformat2.html.
"""

import os
import sqlite3
import sys
import time
from io import FileIO

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by the first byte of a b-tree page
# Any other page starts with a page number. Below this count, the first byte of that is 0 or 1, so none is mistaken.
_MOST_PAGES = 1 << 25
_BLOCK = 1 << 19


def main(path: str, copy_path: str, erasure: int, seconds: float) -> int:
    """Clears `erasure_due` if it still names this erasure. Returns 1 if other programs kept the database busy."""
    db, give_up_at = sqlite3.connect(path, timeout=seconds, isolation_level=None), time.monotonic() + seconds
    # With the write lock held and the log empty, nobody else can write to the database or to its copy.
    while True:
        db.execute("pragma wal_checkpoint(truncate)")
        db.execute("begin immediate")
        if not os.path.getsize(f"{path}-wal"):
            break
        db.execute("rollback")
        if time.monotonic() > give_up_at:
            return 1
    if os.path.exists(copy_path) and not os.path.exists(f"{copy_path}-journal"):
        with open(copy_path, "r+b", buffering=0) as file:
            _zero_gaps(file)
    with open(path, "r+b", buffering=0) as file:
        _zero_gaps(file)
        # A commit makes other connections drop the pages that they have cached, so none writes an old gap back.
        db.execute("update state set value = iif(value = ?, null, value) where key = 'erasure_due'", [erasure])
        db.execute("insert or replace into state values ('erased_at', ?)", [time.time_ns()])
        db.execute("commit")
        db.close()
    return 0


def _zero_gaps(file: FileIO) -> None:
    size, page_size = os.fstat(file.fileno()).st_size, int.from_bytes(file.read(18)[16:])
    if page_size < 512 or size % page_size or size >= _MOST_PAGES * page_size:
        return
    zeros = bytes(page_size)
    for offset in range(0, size, _BLOCK):
        file.seek(offset)
        block = file.read(_BLOCK)
        # Bytes 3 and 4 of a page's header count its cells, and bytes 5 and 6 say where they start.
        headers = zip(range(0, len(block), page_size), *(block[at::page_size] for at in (0, 3, 4, 5, 6)), strict=True)
        for page, kind, cells_high, cells_low, start_high, start_low in headers:
            if kind in _HEADER_BYTES:
                start = page + _HEADER_BYTES[kind] + 2 * (cells_high << 8 | cells_low)
                end = page + (start_high << 8 | start_low)
                if end <= page + page_size and not zeros.startswith(block[start:end]):
                    file.seek(offset + start)
                    file.write(zeros[: end - start])
    os.fsync(file.fileno())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])))
