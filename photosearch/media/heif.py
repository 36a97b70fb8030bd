"""The items of a HEIF or AVIF file, and a fast path for the grid of HEVC tiles that phones write."""

from collections.abc import Callable
from contextlib import suppress
from math import ceil

from PIL import Image

from photosearch.media import boxes
from photosearch.media.colour import CodePoints
from photosearch.media.pixels import Size

_QUARTER_TURNS = {1: Image.Transpose.ROTATE_90, 2: Image.Transpose.ROTATE_180, 3: Image.Transpose.ROTATE_270}
_MATRICES = {1: 1, 5: 5, 6: 5}  # H.273's BT.709 and BT.601, as libswscale numbers them


def _reader(data: memoryview) -> Callable[[int], int]:
    """Returns a function that reads the next big-endian number of a given length in bytes."""
    at = 0

    def take(count: int) -> int:
        nonlocal at
        at += count
        if at > len(data):
            raise ValueError("a box ends early")
        return int.from_bytes(data[at - count : at])

    return take


class Items:
    """What a file's `meta` box says of the pictures in it (ISO/IEC 23008-12)."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        self._meta = boxes.find(data, b"meta")
        self.primary = int.from_bytes(boxes.find(self._meta, b"pitm")[4:])
        self._properties: dict[int, list[tuple[bytes, memoryview]]] = {}
        known = list(boxes.boxes(boxes.find(self._meta, b"iprp", b"ipco")))
        take = _reader(boxes.find(self._meta, b"iprp", b"ipma"))
        with suppress(ValueError):
            version, width = take(1), 1 + (take(3) & 1)
            for _ in range(take(4)):
                item = take(4 if version else 2)
                indices = [take(width) % (1 << 8 * width - 1) for _ in range(take(1))]  # the top bit is a flag
                self._properties[item] = [known[index - 1] for index in indices if 0 < index <= len(known)]

    def properties(self, item: int) -> list[tuple[bytes, memoryview]]:
        return self._properties.get(item, [])

    def property_of(self, item: int, name: bytes, prefix: bytes = b"") -> bytes:
        bodies = (body for found, body in self.properties(item) if found == name and body[: len(prefix)] == prefix)
        return bytes(next(bodies, b""))[len(prefix) :]

    def code_points(self) -> CodePoints | None:
        nclx = self.property_of(self.primary, b"colr", b"nclx")
        return CodePoints(int.from_bytes(nclx[:2]), int.from_bytes(nclx[2:4])) if nclx else None

    def tiles(self) -> list[int]:
        """The items that the primary picture is derived from, in order."""
        references = boxes.find(self._meta, b"iref")
        for name, body in boxes.boxes(references[4:]):
            take, width = _reader(body), 4 if references[0] else 2
            if name == b"dimg" and take(width) == self.primary:
                return [take(width) for _ in range(take(2))]
        return []

    def contents(self) -> dict[int, list[memoryview]]:
        """The pieces of each item's data."""
        take = _reader(boxes.find(self._meta, b"iloc"))
        version = take(4) >> 24
        (offset_width, length_width), (base_width, index_width) = divmod(take(1), 16), divmod(take(1), 16)
        id_width = 4 if version == 2 else 2
        found = {}
        for _ in range(take(id_width)):
            item, inline, _, base = take(id_width), take(2 if version else 0), take(2), take(base_width)
            source = boxes.find(self._meta, b"idat") if inline else self._data
            extents = [
                (take(index_width if version else 0), take(offset_width), take(length_width)) for _ in range(take(2))
            ]
            found[item] = [source[base + start : base + start + length] for _, start, length in extents]
        return found


def decode_grid(items: Items, size: Size, side: int) -> Image.Image | None:
    """The upright picture of this size, reduced tile by tile, in half of libheif's time and a fraction of its memory.

    None for anything but a plain, sound grid: libheif then decodes it, or says what is wrong.
    """
    with suppress(Exception):
        tiles = items.tiles()
        names = [name for name, _ in items.properties(items.primary)]
        if not tiles or b"clap" in names or b"imir" in names:
            return None
        turns = int.from_bytes(items.property_of(items.primary, b"irot")) & 3
        image = _assemble(items, tiles, (size[1], size[0]) if turns % 2 else size, side)
        return image.transpose(_QUARTER_TURNS[turns]) if turns else image
    return None


def _assemble(items: Items, tiles: list[int], size: Size, side: int) -> Image.Image:
    import av
    from av.video.reformatter import VideoReformatter

    contents = items.contents()
    grid = b"".join(contents[items.primary])
    rows, columns = grid[2] + 1, grid[3] + 1
    (setup,) = {items.property_of(tile, b"hvcC") for tile in tiles}
    codec = av.CodecContext.create("hevc", "r")
    codec.extradata, codec.thread_count, codec.options = setup, 1, {"err_detect": "explode"}
    # The container's colour information overrides the stream's.
    nclx = items.property_of(items.primary, b"colr", b"nclx") or items.property_of(tiles[0], b"colr", b"nclx")
    matrix, levels = (
        (_MATRICES[int.from_bytes(nclx[4:6])], "JPEG" if nclx[6] >> 7 else "MPEG") if nclx else (None, None)
    )
    factor = 1 << min(4, max(1, min(size) // side).bit_length() - 1)
    canvas = Image.new("RGB", (ceil(size[0] / factor), ceil(size[1] / factor)))
    reformatter = VideoReformatter()
    for index, tile in zip(range(rows * columns), tiles, strict=True):
        (frame,) = [*codec.decode(av.Packet(b"".join(contents[tile]))), *codec.decode(None)]
        codec.flush_buffers()
        if frame.width % factor or frame.height % factor or frame.is_corrupt:
            raise ValueError("an odd tile")
        width, height = frame.width // factor, frame.height // factor
        small = reformatter.reformat(
            frame, width, height, "rgb24", matrix, interpolation="AREA", src_color_range=levels, threads=1
        )
        canvas.paste(small.to_image(), (index % columns * width, index // columns * height))
    return canvas
