"""Videos: a few frames that differ from each other, and what the container says."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, pairwise
from math import ceil
from pathlib import Path

import av
import numpy as np
from PIL import Image

from photosearch.errors import MediaError
from photosearch.media.pixels import Decoded, Frame, Size
from photosearch.media.video_stream import TICK, VideoStream
from photosearch.media.video_tags import read_video_tags
from photosearch.settings import Settings

MOST_FRAMES = 32
CLIP_SECONDS = 4.2  # one frame is enough for a clip this short, such as a Live Photo's
_MOST_SEEKS = 48
_SCENES = 12  # a scene that lasts this share of a video is found even if it has no key frame
# Decoding between key frames has a budget of estimated CPU seconds. A real clock would make results vary.
_BUDGET = 5.0
_CHEAP = 1.0
_COST_OF_BYTE = 6e-8
_COST_OF_PIXEL = 4e-10
_DENSE_KEYS = 1.5  # seconds between key frames; phones and cameras stay under this
_WORTH_SAYING = 15  # seconds; a longer stretch that was not looked at gets a warning

_NO_PICTURE = "no frame of it can be decoded; it is damaged or cut off"


def decode_video(path: Path, demuxer: str, side: int, settings: Settings) -> Decoded:
    with _opened(path, demuxer, settings) as video:
        metadata = read_video_tags(video, demuxer)
        if not side:
            return Decoded((), "video", video.stream.width, video.stream.height, video.duration, metadata)
        sampler = _Sampler(video, side)
        frames = sampler.choose(path.stat().st_size)
        duration = video.duration or sampler.end
        return Decoded(frames, "video", *sampler.size, duration, metadata, sampler.warning())


def frame_at(path: Path, demuxer: str, side: int, settings: Settings, at: float) -> Image.Image:
    """The first frame from `at` on, or the last one."""
    with _opened(path, demuxer, settings) as video:
        frame = None
        for frame in video.frames(video.packets(at, exact=True)):
            if video.time_of(frame) >= at - TICK:
                break
        if frame is None:
            raise MediaError(_NO_PICTURE)
        return video.picture(frame, side)


@contextmanager
def _opened(path: Path, demuxer: str, settings: Settings) -> Iterator[VideoStream]:
    with path.open("rb") as file:
        try:
            video = VideoStream(file, demuxer, settings)
        except av.FFmpegError:
            raise MediaError("the video is cut off or damaged; copy it again from its source") from None
        with closing(video):
            try:
                yield video
            except av.FFmpegError as error:  # some of these are OSErrors, which would pass for a failing disk
                raise MediaError(f"the video is damaged ({error.strerror})") from None


class _Sampler:
    def __init__(self, video: VideoStream, side: int) -> None:
        self._video, self._side = video, side
        self._samples: dict[float, Frame] = {}
        self._budget = _BUDGET
        self._unseen = 0.0  # the longest stretch that the budget did not reach
        self.size: Size = (0, 0)
        self.end = 0.0  # where the pictures really end

    def choose(self, file_bytes: int) -> tuple[Frame, ...]:
        video = self._video
        self._key_frames([0])
        for packet in video.packets(video.duration, exact=True):
            self.end = max(self.end, video.time_of(packet) + float((packet.duration or 0) * (packet.time_base or 0)))
        if self.end <= CLIP_SECONDS:
            most = 1
            self._key_frames([self.end / 2])
            if all(is_blank(frame.image) for frame in self._samples.values()):
                self._decode_between(0, self.end, 0)
        else:
            most = min(MOST_FRAMES, _SCENES + int(self.end / 15))
            seeks = min(_MOST_SEEKS, ceil(self.end * 2), 2 * most)
            self._key_frames([self.end * (index + 0.9) / seeks for index in range(seeks)])
            cheap = self._cost(file_bytes, self.end * float(video.stream.average_rate or 30)) <= _CHEAP
            longest = max(self.end / _SCENES, 0 if cheap else _DENSE_KEYS)
            for start, stop in pairwise([*sorted({0.0, *self._samples}), self.end]):
                if stop - start > longest:
                    self._decode_between(start, stop, longest)
        if not self._samples:
            raise MediaError(_NO_PICTURE)
        return distinct([self._samples[at] for at in sorted(self._samples)], most)

    def warning(self) -> str | None:
        stream = self._video.stream
        # The sound may outlast the pictures, so the stream's own length counts where it has one.
        stated = float((stream.duration or 0) * (stream.time_base or 0)) or _tagged_seconds(stream.metadata)
        stated = stated or self._video.duration
        if self.end < stated - max(0.5, 0.02 * stated):
            return f"the video is cut off: only {self.end:.1f} of {stated:.1f} seconds could be read"
        if self._unseen > _WORTH_SAYING:
            return f"the video has so few key frames that {self._unseen:.0f} seconds on end were not looked at"
        return "parts of the video are damaged, and were passed over" if self._video.damaged else None

    def _key_frames(self, targets: list[float]) -> None:
        for target in targets:
            packets = self._video.packets(target)
            key = next(packets, None)
            if key and _rounded(self._video.time_of(key)) not in self._samples:
                frame = next(self._video.frames(chain([key], packets)), None)
                if frame:
                    self._keep(frame)

    def _decode_between(self, start: float, stop: float, longest: float) -> None:
        """Decodes frames from `start` on, until at most `longest` seconds are left before `stop`."""
        step = self.end / (2 * _SCENES)
        last = start
        for frame in self._video.frames(self._rationed(self._video.packets(start, exact=True)), every=False):
            if (at := self._video.time_of(frame)) >= last + step:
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
        stream = self._video.stream
        return data_bytes * _COST_OF_BYTE + frames * stream.width * stream.height * _COST_OF_PIXEL

    def _keep(self, frame: av.VideoFrame) -> None:
        if not self._samples:
            self.size = self._video.upright_size(frame)
        at = _rounded(self._video.time_of(frame))
        self._samples[at] = Frame(self._video.picture(frame, self._side), at)


def _rounded(seconds: float) -> float:
    """Rounded up to the millisecond, since a player that seeks a moment too early shows the frame before."""
    return ceil(round(seconds * 1000, 3)) / 1000


def _tagged_seconds(tags: dict[str, str]) -> float:
    """The length of a stream, from the tag in which Matroska files store it."""
    match = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", tags.get("DURATION", ""))
    return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3]) if match else 0


# In levels of 255, on a 16 x 16 sketch of the frame.
_FLAT = 2.5
_DIFFERENT = 9
_SAME = 3


def _sketch(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((16, 16), Image.Resampling.BOX), dtype=np.float32).reshape(-1, 3)


def is_blank(image: Image.Image) -> bool:
    return bool(_sketch(image).std(axis=0).max() < _FLAT)


def distinct(samples: Sequence[Frame], most: int) -> tuple[Frame, ...]:
    """Picks the most typical sample, and then repeatedly the one that is least like those already picked."""
    frames = [frame for frame in samples if not is_blank(frame.image)] or samples
    sketches = np.stack([_sketch(frame.image).ravel() for frame in frames])
    distances = np.stack([np.abs(sketches - sketch).mean(axis=1) for sketch in sketches])
    kept = [int(distances.sum(axis=1).argmin())]
    while len(kept) < most and (nearest := distances[kept].min(axis=0)).max() >= _DIFFERENT:
        kept.append(int(nearest.argmax()))
    first, *rest = (_middle_of_scene(index, distances[index]) for index in kept)
    return tuple(frames[index] for index in (first, *sorted(rest)))


def _middle_of_scene(index: int, distances: np.ndarray) -> int:
    """The sample in the middle of its scene, so that a player which seeks there shows the same picture."""
    first = last = index
    while first > 0 and distances[first - 1] < _SAME:
        first -= 1
    while last + 1 < len(distances) and distances[last + 1] < _SAME:
        last += 1
    return (first + last + 1) // 2
