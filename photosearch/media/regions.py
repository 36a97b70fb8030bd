"""Boxes in a picture: how far two overlap, and where one lies once the picture is turned."""

from photosearch.records import Box


def overlap(one: Box, other: Box) -> float:
    """Their intersection as a share of their union."""
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    shared = max(width, 0) * max(height, 0)
    return shared and shared / (one[2] * one[3] + other[2] * other[3] - shared)


def clipped(box: Box) -> Box:
    """The part that lies in the picture. A face at the edge reaches beyond it."""
    x, y = max(box[0], 0), max(box[1], 0)
    return x, y, min(box[0] + box[2], 1) - x, min(box[1] + box[3], 1) - y


def upright(box: Box, orientation: int) -> Box:
    """From the picture as it is stored to the picture as it is shown, for one of EXIF's eight orientations."""
    x, y, w, h = box
    if orientation >= 5:
        x, y, w, h = y, x, h, w
    return 1 - x - w if orientation in (2, 3, 6, 7) else x, 1 - y - h if orientation in (3, 4, 7, 8) else y, w, h


def as_stored(box: Box, orientation: int) -> Box:
    return upright(box, inverse(orientation))


def inverse(orientation: int) -> int:
    """The orientation that undoes this one."""
    return {6: 8, 8: 6}.get(orientation, orientation)
