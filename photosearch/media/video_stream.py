"""One video stream, read through FFmpeg: seeking, decoding, and frames as upright sRGB pictures."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

import av
from av.stream import Disposition
from PIL import Image

from photosearch.errors import MediaError
from photosearch.media.colour import CodePoints
from photosearch.media.limits import check_size, reserve_memory
from photosearch.media.pixels import Size, finish, turned
from photosearch.settings import Settings

TICK = 0.002  # seconds; times that differ by less are the same

# EXIF's number for the signs in the top left of a display matrix.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2, (-1, 0, 0, -1): 3, (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5, (0, 1, -1, 0): 6, (0, -1, -1, 0): 7, (0, -1, 1, 0): 8,
}  # fmt: skip
_SQUARE_ENOUGH = 0.03  # scaling to an even size leaves pixels this far from square


class VideoStream:
    """Times are seconds from the start, as a player shows them."""

    def __init__(self, file: BinaryIO, demuxer: str, settings: Settings) -> None:
        self.file, self._demuxer, self._settings = file, demuxer, settings
        self.damaged = False
        self._open()
        self._start = (self.container.start_time or 0) / av.time_base
        self.duration = (self.container.duration or 0) / av.time_base

    def _open(self) -> None:
        self.file.seek(0)
        # A named demuxer and no protocols: nothing in the file can make FFmpeg open another file or a URL.
        options = {"protocol_whitelist": "none", "export_xmp": "1"}
        self.container = av.open(self.file, "r", self._demuxer, container_options=options, metadata_errors="replace")
        streams = [s for s in self.container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams:
            raise MediaError("it holds only sound, and no picture" if self.container.streams.audio else "it is empty")
        readable = [stream for stream in streams if stream.codec_context]
        if not readable:
            raise MediaError("its video codec is not one that FFmpeg reads")
        self.stream = max(readable, key=lambda stream: stream.width * stream.height)
        check_size((self.stream.width, self.stream.height), self._settings)
        reserve_memory(30 * self.stream.width * self.stream.height)  # a decoder keeps up to 16 frames to refer to
        self.stream.codec_context.thread_count = 1
        self._fresh = True

    def close(self) -> None:
        self.container.close()

    def time_of(self, item: av.Packet | av.VideoFrame) -> float:
        stamp = item.dts if item.pts is None else item.pts
        return max(0.0, float((stamp or 0) * (item.time_base or self.stream.time_base or 0)) - self._start)

    def packets(self, at: float, exact: bool = False) -> Iterator[av.Packet]:
        """From a key frame near `at`; if `exact`, from one that is not after it. Seeking in some formats overshoots."""
        for target in (at, at - 2, at - 15, 0) if exact else (at,):
            packets = self._demux(target)
            key = next((packet for packet in packets if packet.is_keyframe), None)
            if key and (not exact or target <= 0 or self.time_of(key) <= at + TICK):
                return chain([key], packets)
        return iter(())

    def _demux(self, at: float) -> Iterator[av.Packet]:
        if at > 0:
            try:
                self.container.seek(int((at + self._start + TICK) / (self.stream.time_base or 1)), stream=self.stream)
            except av.FFmpegError:
                return
        elif not self._fresh:  # reopening is the only rewind that works in every format
            self.close()
            self._open()
        self._fresh = False
        try:
            yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except (av.FFmpegError, IndexError):
            self.damaged = True

    def frames(self, packets: Iterator[av.Packet], every: bool = True) -> Iterator[av.VideoFrame]:
        """Unless `every`, it decodes only the frames that later ones refer to, which is about half the work."""
        codec = self.stream.codec_context
        codec.skip_frame = "DEFAULT" if every else "NONREF"
        codec.flush_buffers()
        for packet in packets:
            try:
                yield from codec.decode(packet)
            except av.FFmpegError:
                self.damaged = True
        with suppress(av.FFmpegError):
            yield from codec.decode(None)

    def upright_size(self, frame: av.VideoFrame) -> Size:
        return turned(self._shown_size(frame), _orientation(frame))

    def picture(self, frame: av.VideoFrame, side: int) -> Image.Image:
        width, height = self._shown_size(frame)
        scale = min(1, side / min(width, height))
        small = frame.reformat(
            round(width * scale), round(height * scale), "rgb24", interpolation="BICUBIC", threads=1
        ).to_image()
        return finish(small, side, _orientation(frame), CodePoints(frame.color_primaries, frame.color_trc))

    def _shown_size(self, frame: av.VideoFrame) -> Size:
        aspect = float(self.stream.sample_aspect_ratio or 1)
        stretched = abs(aspect - 1) > _SQUARE_ENOUGH and 0.2 < aspect < 5
        return (max(1, round(frame.width * aspect)) if stretched else frame.width), frame.height


def _orientation(frame: av.VideoFrame) -> int | None:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    unit = max(abs(a), abs(b), 1), max(abs(c), abs(d), 1)
    return _ORIENTATIONS.get((round(a / unit[0]), round(b / unit[0]), round(c / unit[1]), round(d / unit[1])))
