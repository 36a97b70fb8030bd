"""Zeroes the unused space inside a database's pages. It runs as a script, with the standard library only.

`secure_delete` zeroes a row where it lies. But when SQLite moves rows between pages, it can leave the old bytes in the
gap between a page's cell pointers and its cells, so about one deleted row in 500 can still be read there. VACUUM would
remove those by writing the whole library anew, which takes seconds and needs as much free space again. This reads the
page headers and writes only the gaps that hold something. SQLite never reads a gap.

It needs a process of its own, because closing a file drops all of the process's POSIX locks on it, SQLite's included.
The page layout is in section 1.6 of https://www.sqlite.org/fileformat2.html.
"""

import mmap
import os
import sqlite3
import sys
import time

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by the first byte of a b-tree page
# Any other page starts with a page number. Below this count, the first byte of that is 0 or 1, so none is mistaken.
_MOST_PAGES = 1 << 25
_WINDOW = 1 << 24


def main(path: str, erasure: int, seconds: float) -> int:
    """Clears `erasure_due` if it still names this erasure. Returns 1 if other programs kept the database busy."""
    db, give_up_at = sqlite3.connect(path, timeout=seconds, isolation_level=None), time.monotonic() + seconds
    # With the write lock held and the log empty, nobody else can write to the file.
    while True:
        db.execute("pragma wal_checkpoint(truncate)")
        db.execute("begin immediate")
        if not os.path.getsize(f"{path}-wal"):
            break
        db.execute("rollback")
        if time.monotonic() > give_up_at:
            return 1
    with open(path, "r+b", buffering=0) as file:
        _zero_gaps(file.fileno(), db.execute("pragma page_size").fetchone()[0])
        os.fsync(file.fileno())
        # A commit makes other connections drop the pages that they have cached, so none writes an old gap back.
        db.execute("update state set value = iif(value = ?, null, value) where key = 'erasure_due'", [erasure])
        db.execute("insert or replace into state values ('erased_at', ?)", [time.time_ns()])
        db.execute("commit")
        db.close()
    return 0


def _zero_gaps(descriptor: int, page_size: int) -> None:
    size, zeros = min(os.fstat(descriptor).st_size, _MOST_PAGES * page_size), bytes(page_size)
    if size == _MOST_PAGES * page_size:
        return
    for offset in range(0, size, _WINDOW):
        with mmap.mmap(descriptor, min(_WINDOW, size - offset), offset=offset, access=mmap.ACCESS_READ) as window:
            for number, kind in enumerate(window[::page_size]):
                if kind not in _HEADER_BYTES:
                    continue
                page = number * page_size
                start = page + _HEADER_BYTES[kind] + 2 * (window[page + 3] << 8 | window[page + 4])
                end = page + (window[page + 5] << 8 | window[page + 6] or 65536)
                if start < end <= page + page_size and not zeros.startswith(window[start:end]):
                    os.lseek(descriptor, offset + start, os.SEEK_SET)
                    os.write(descriptor, zeros[: end - start])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3])))
