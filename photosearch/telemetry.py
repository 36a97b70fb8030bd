"""Stops our dependencies from sending usage data. Runs on `import photosearch`, before any of them loads."""

import os
import sys


def switch_off() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # OpenVINO has no such switch, but it uses a stub when this module cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
