"""Videos: a few frames that differ from each other, and what the container says."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, pairwise
from math import ceil
from pathlib import Path

import av
from PIL import Image

from photosearch.errors import MediaError
from photosearch.media.moments import distinct, is_blank
from photosearch.media.pixels import Decoded, Frame, Size
from photosearch.media.reel import TICK, Reel
from photosearch.media.video_tags import read_video_tags
from photosearch.settings import Settings

MOST_FRAMES = 32
CLIP_SECONDS = 4.2  # up to here one frame is enough, as for a Live Photo
_MOST_SEEKS = 48
_SCENES = 12  # a scene that lasts this share of a video is found even if it has no key frame
# Decoding between key frames is rationed by an estimate of its CPU seconds, since a clock would make runs differ.
_BUDGET = 5.0
_CHEAP = 1.0
_COST_OF_BYTE = 6e-8
_COST_OF_PIXEL = 4e-10
_DENSE_KEYS = 1.5  # seconds; phones and cameras stay under this
_WORTH_SAYING = 15  # seconds

_NO_PICTURE = "no frame of it can be decoded; it is damaged or cut off"


def decode_video(path: Path, demuxer: str, side: int, settings: Settings) -> Decoded:
    with _opened(path, demuxer, settings) as reel:
        metadata = read_video_tags(reel, demuxer)
        sampler = _Sampler(reel, side)
        frames = sampler.choose(path.stat().st_size)
        duration = reel.duration or sampler.end
        return Decoded(frames, "video", *sampler.size, duration, metadata, sampler.warning())


def frame_at(path: Path, demuxer: str, side: int, settings: Settings, at: float) -> Image.Image:
    """The first frame from `at` on, or the last one."""
    with _opened(path, demuxer, settings) as reel:
        frame = None
        for frame in reel.frames(reel.packets(at, exact=True)):
            if reel.time_of(frame) >= at - TICK:
                break
        if frame is None:
            raise MediaError(_NO_PICTURE)
        return reel.picture(frame, side)


@contextmanager
def _opened(path: Path, demuxer: str, settings: Settings) -> Iterator[Reel]:
    with path.open("rb") as file:
        try:
            reel = Reel(file, demuxer, settings)
        except av.FFmpegError:
            raise MediaError("the video is cut off or damaged; copy it again from its source") from None
        with closing(reel):
            try:
                yield reel
            except av.FFmpegError as error:  # some of these are OSErrors, which would pass for a failing disk
                raise MediaError(f"the video is damaged ({error.strerror})") from None


class _Sampler:
    def __init__(self, reel: Reel, side: int) -> None:
        self._reel, self._side = reel, side
        self._samples: dict[float, Frame] = {}
        self._budget = _BUDGET
        self._unseen = 0.0  # the longest stretch that the budget did not reach
        self.size: Size = (0, 0)
        self.end = 0.0  # where the pictures really end

    def choose(self, file_bytes: int) -> tuple[Frame, ...]:
        reel = self._reel
        self._key_frames([0])
        for packet in reel.packets(reel.duration, exact=True):
            self.end = max(self.end, reel.time_of(packet) + float((packet.duration or 0) * (packet.time_base or 0)))
        if self.end <= CLIP_SECONDS:
            most = 1
            self._key_frames([self.end / 2])
            if all(is_blank(frame.image) for frame in self._samples.values()):
                self._decode_between(0, self.end, 0)
        else:
            most = min(MOST_FRAMES, _SCENES + int(self.end / 15))
            seeks = min(_MOST_SEEKS, ceil(self.end * 2), 2 * most)
            self._key_frames([self.end * (index + 0.9) / seeks for index in range(seeks)])
            cheap = self._cost(file_bytes, self.end * float(reel.stream.average_rate or 30)) <= _CHEAP
            longest = max(self.end / _SCENES, 0 if cheap else _DENSE_KEYS)
            for start, stop in pairwise([*sorted({0.0, *self._samples}), self.end]):
                if stop - start > longest:
                    self._decode_between(start, stop, longest)
        if not self._samples:
            raise MediaError(_NO_PICTURE)
        return distinct([self._samples[at] for at in sorted(self._samples)], most)

    def warning(self) -> str | None:
        stream = self._reel.stream
        # The sound may outlast the pictures, so the stream's own length counts where it has one.
        stated = float((stream.duration or 0) * (stream.time_base or 0)) or _tagged_seconds(stream.metadata)
        stated = stated or self._reel.duration
        if self.end < stated - max(0.5, 0.02 * stated):
            return f"the video is cut off: only {self.end:.1f} of {stated:.1f} seconds could be read"
        if self._unseen > _WORTH_SAYING:
            return f"the video has so few key frames that {self._unseen:.0f} seconds on end were not looked at"
        return "parts of the video are damaged, and were passed over" if self._reel.damaged else None

    def _key_frames(self, targets: list[float]) -> None:
        for target in targets:
            packets = self._reel.packets(target)
            key = next(packets, None)
            if key and _rounded(self._reel.time_of(key)) not in self._samples:
                frame = next(self._reel.frames(chain([key], packets)), None)
                if frame:
                    self._keep(frame)

    def _decode_between(self, start: float, stop: float, longest: float) -> None:
        """Samples on from `start`, until no more than `longest` is left before `stop`."""
        step = self.end / (2 * _SCENES)
        last = start
        for frame in self._reel.frames(self._rationed(self._reel.packets(start, exact=True)), every=False):
            if (at := self._reel.time_of(frame)) >= last + step:
                self._keep(frame)
                last = at
                if stop - last <= longest:
                    return
        if self._budget < 0:
            self._unseen = max(self._unseen, stop - last)

    def _rationed(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        for packet in packets:
            self._budget -= self._cost(packet.size, 1)
            if self._budget < 0:
                return
            yield packet

    def _cost(self, data_bytes: int, frames: float) -> float:
        stream = self._reel.stream
        return data_bytes * _COST_OF_BYTE + frames * stream.width * stream.height * _COST_OF_PIXEL

    def _keep(self, frame: av.VideoFrame) -> None:
        if not self._samples:
            self.size = self._reel.upright_size(frame)
        at = _rounded(self._reel.time_of(frame))
        self._samples[at] = Frame(self._reel.picture(frame, self._side), at)


def _rounded(seconds: float) -> float:
    """Up to the millisecond: a moment earlier still shows the frame before."""
    return ceil(round(seconds * 1000, 3)) / 1000


def _tagged_seconds(tags: dict[str, str]) -> float:
    """Matroska's length of one stream."""
    match = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", tags.get("DURATION", ""))
    return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3]) if match else 0
