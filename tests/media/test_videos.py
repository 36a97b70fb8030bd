import os
import sys
from fractions import Fraction

import av
import pytest
from media.specimens import distance, photo, scene, stored, video
from PIL import Image

from photosearch.errors import MediaError
from photosearch.media.decode import decode, decode_frame
from photosearch.media.video import MOST_FRAMES
from photosearch.settings import Settings

SCENES = [scene(seed) for seed in range(10)]
BLACK = Image.new("RGB", SCENES[0].size)


def read(path, **settings):
    return decode(path, 64, Settings(**settings))


def scene_in(image):
    return next(index for index, other in enumerate(SCENES) if distance(image, other) < 10)


@pytest.mark.parametrize(
    ("name", "codec", "gop", "seconds"),
    [
        *(("a.mp4", "libx264", gop, seconds) for gop in (1, 12, 250, 9999) for seconds in (0.5, 3)),
        ("a.mp4", "libx264", 250, 30),
        ("a.mov", "libx264", 37, 2),
        ("a.mkv", "libx264", 250, 2),
        ("a.webm", "libvpx", 45, 2),
        ("a.avi", "mpeg4", 45, 2),
        ("a.avi", "mjpeg", 1, 1),
        ("a.3gp", "mpeg4", 45, 2),
        ("a.mts", "libx264", 45, 2),
        ("a.m2ts", "libx264", 9999, 2),
        ("a.mpg", "mpeg2video", 15, 2),
        ("a.wmv", "wmv2", 45, 2),
        ("a.flv", "libx264", 45, 2),
    ],
)
def test_each_of_ten_photos_gets_one_frame_at_its_time(tmp_path, name, codec, gop, seconds):
    path = video(tmp_path / name, SCENES, seconds, codec=codec, gop=gop)
    decoded = read(path)
    assert (decoded.kind, decoded.width, decoded.height, decoded.warning) == ("video", 160, 96, None)
    assert decoded.duration == pytest.approx(10 * seconds, rel=0.05)
    assert sorted(scene_in(frame.image) for frame in decoded.frames) == list(range(10))
    for frame in decoded.frames:
        assert frame.at // seconds == scene_in(frame.image) == scene_in(decode_frame(path, 64, Settings(), frame.at))


def test_a_video_with_no_index_and_no_stated_length_is_sampled_to_its_end(tmp_path):
    decoded = read(video(tmp_path / "a.webm", SCENES, 2, codec="libvpx", gop=30, options={"live": "1"}))
    assert len(decoded.frames) == 10
    assert decoded.duration == pytest.approx(20, abs=0.2)


def test_a_long_video_gives_a_bounded_number_of_frames(tmp_path):
    path = video(tmp_path / "a.mp4", [scene(seed) for seed in range(100)], 6, fps=1, gop=6)
    assert len(read(path).frames) == MOST_FRAMES


def test_a_short_clip_gives_one_frame(tmp_path):
    assert len(read(video(tmp_path / "a.mov", SCENES[:3])).frames) == 1


def test_the_longest_scene_comes_first_and_black_is_left_out(tmp_path):
    path = video(tmp_path / "a.mp4", [BLACK] * 6 + [SCENES[0]] + [SCENES[1]] * 4)
    assert [scene_in(frame.image) for frame in read(path).frames] == [1, 0]
    assert scene_in(decode_frame(path, 64, Settings())) == 1
    assert scene_in(decode_frame(path, 64, Settings(), at=999)) == 1


def test_a_clip_that_fades_in_is_not_shown_black(tmp_path):
    assert scene_in(read(video(tmp_path / "a.mp4", [BLACK, SCENES[4]])).frames[0].image) == 4


@pytest.mark.parametrize("seconds", [0.1, 9])
def test_an_all_black_video_still_has_a_frame(tmp_path, seconds):
    assert len(read(video(tmp_path / "a.mp4", [BLACK], seconds)).frames) == 1


@pytest.mark.parametrize(
    ("orientation", "degrees", "mirror"), [(6, -90, False), (8, 90, False), (3, 180, False), (2, 0, True)]
)
def test_a_video_is_turned_exactly_once(tmp_path, orientation, degrees, mirror):
    path = video(
        tmp_path / "a.mp4",
        [stored(photo(), orientation)],
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirror),
    )
    decoded = read(path)
    assert (decoded.width, decoded.height) == (192, 128)
    assert distance(decoded.frames[0].image, photo()) < 4


def test_wide_pixels_are_stretched(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    decoded = read(video(tmp_path / "a.mp4", [photo((128, 128))], prepare=widen))
    assert (decoded.width, decoded.height, decoded.frames[0].image.size) == (192, 128, (96, 64))


def test_hdr_video_is_tone_mapped(tmp_path):
    def hlg(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    path = video(tmp_path / "a.mp4", [Image.new("RGB", (64, 64), (191, 191, 191))], prepare=hlg)  # diffuse white
    assert min(read(path).frames[0].image.getpixel((9, 9))) > 215


def test_quicktime_tags_are_read(tmp_path):
    apple = {
        "creationdate": "2019-02-12T15:27:12+0800",
        "location.ISO6709": "-27.1281-100.2508+000.000/",
        "make": "Apple",
        "model": "iPhone X",
        "content.identifier": "ABC-123",
    }
    tags = {f"com.apple.quicktime.{key}": value for key, value in apple.items()}
    found = read(video(tmp_path / "a.mov", SCENES[:1], tags=tags, options={"movflags": "use_metadata_tags"})).metadata
    assert found.clock.isoformat() == "2019-02-12T15:27:12+08:00"
    assert (found.lat, found.lon, found.camera, found.content_id) == (-27.1281, -100.2508, "Apple iPhone X", "ABC-123")


def test_a_camcorder_file_has_its_time(tmp_path):
    records = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + bytes.fromhex("02 1802201207 1923141516")
    with av.open(str(video(tmp_path / "a.ts", SCENES[:1]))) as source, av.open(str(tmp_path / "a.mts"), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        key = next(source.demux())
        note = b"\0\0\1\6\5" + bytes([len(records)]) + records + b"\x80"
        packet = av.Packet(bytes(key).replace(b"\0\0\1\6", note + b"\0\0\1\6", 1))
        packet.stream, packet.time_base, packet.pts, packet.dts = stream, key.time_base, key.pts, key.pts
        for tick in range(5):
            packet.pts = packet.dts = key.pts + tick * key.duration
            copy.mux(packet)
    assert read(tmp_path / "a.mts").metadata.clock.isoformat() == "2012-07-23T14:15:16"


def test_a_stretch_that_would_cost_too_much_to_decode_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr("photosearch.media.video._BUDGET", 0.001)
    assert "not looked at" in read(video(tmp_path / "a.mp4", SCENES, 6, gop=9999)).warning


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_creation_time_is_in_utc(tmp_path, name):
    found = read(video(tmp_path / name, SCENES[:1], tags={"creation_time": "2024-02-03T07:05:38Z"})).metadata
    assert (found.clock, found.instant.isoformat()) == (None, "2024-02-03T07:05:38+00:00")
    assert read(video(tmp_path / name, SCENES[:1])).metadata.instant is None


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp4", "libx264", {"movflags": "faststart"}), ("a.mkv", "libx264", {}), ("a.avi", "mpeg4", {})],
)
def test_a_cut_off_video_keeps_its_frames_and_says_so(tmp_path, name, codec, options):
    path = video(tmp_path / name, SCENES, 2, codec=codec, gop=10, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    decoded = read(path)
    assert "cut off" in decoded.warning
    assert {0, 1, 2} <= {frame.at // 2 for frame in decoded.frames}


def test_a_video_cut_off_before_its_index_is_refused(tmp_path):
    path = video(tmp_path / "a.mp4", SCENES)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(MediaError, match="cut off"):
        read(path)


def test_a_file_with_only_sound_says_so(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000)
        silence = av.AudioFrame("s16", "mono", 8000)
        silence.planes[0].update(bytes(silence.planes[0].buffer_size))
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode(None)])
    with pytest.raises(MediaError, match="only sound"):
        read(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    "text", ["ffconcat version 1.0\nfile other.mts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mts\n"]
)
def test_a_playlist_opens_no_other_file(tmp_path, text):
    video(tmp_path / "other.mts", SCENES[:1])
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(MediaError, match="known format"):
        read(tmp_path / "a.mp4")


def test_frames_over_the_limit_are_refused(tmp_path):
    with pytest.raises(MediaError, match="max_megapixels"):
        read(video(tmp_path / "a.mp4", [Image.new("RGB", (1280, 800))], 0.1), max_megapixels=1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_video_is_read_whatever_its_name(tmp_path):
    path = video(tmp_path / "a.mp4", SCENES[:1]).rename(tmp_path / os.fsdecode(b"pipe:caf\xe9%d.jpg"))
    assert decode(path, 64, Settings(), path.read_bytes()).kind == "video"
