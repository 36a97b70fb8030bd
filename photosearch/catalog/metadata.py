"""A `Metadata` record as the JSON that is stored."""

import json
from datetime import datetime

from photosearch.records import Metadata


def dump(metadata: Metadata) -> str | None:
    known = {key: value for key, value in vars(metadata).items() if value not in (None, ()) and value is not False}
    return json.dumps(known, default=datetime.isoformat, separators=(",", ":")) if known else None


def load(text: str | None) -> Metadata:
    known = json.loads(text or "{}")
    times = {key: datetime.fromisoformat(known[key]) for key in ("clock", "instant") if key in known}
    return Metadata(**known | times | {"keywords": tuple(known.get("keywords", ()))})
