"""Makes one `Place` of the things that a position lies in: a town, an island, a state, a country."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import xxhash

from photosearch.records import Place


class Named(NamedTuple):
    name: str
    names: Mapping[str, str]  # each folded name that leads to it, with the name to show for that


def place_of(label: Iterable[Named], parts: Sequence[Named], zone: str, key_start: str = "") -> Place:
    """Where parts share a name, the first one's spelling is shown.

    The key follows from the label and the names, so that a library takes up newer data without keeping stale names.
    """
    text = ", ".join(dict.fromkeys(part.name for part in label))
    names = tuple(sorted({name: shown for part in reversed(parts) for name, shown in part.names.items()}.items()))
    return Place(key_start + xxhash.xxh3_64_hexdigest(json.dumps([text, names]).encode()), text, zone, names)


def shown_region(country: str, regions: Sequence[Named]) -> Sequence[Named]:
    """A label has the state only in the United States, where many towns share a name."""
    return regions[:1] if country == "US" else []
