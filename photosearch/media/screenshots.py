"""The signs of a screenshot: its name, or the size of a screen."""

from __future__ import annotations

import re

from photosearch.folding import fold

_NAMES = (
    "screenshot", "screen shot", "screen_shot", "screen-shot", "screencap", "screen capture", "scrnshot", "cleanshot",
    "bildschirmfoto", "capture d'écran", "capture d’écran", "captura de pantalla", "captura de tela",
    "captura de ecrã", "schermata", "istantanea schermo", "schermafbeelding", "schermopname", "skärmavbild",
    "skärmbild", "skjermbilde", "skærmbillede", "näyttökuva", "kuvakaappaus", "zrzut ekranu", "snímek obrazovky",
    "snímka obrazovky", "képernyőfotó", "képernyőkép", "captură de ecran", "ekran resmi", "ekran görüntüsü",
    "снимок экрана", "скриншот", "знімок екрана", "στιγμιότυπο", "צילום מסך", "لقطة شاشة", "スクリーンショット",
    "屏幕截图", "屏幕快照", "截屏", "截图", "截圖", "螢幕快照", "螢幕擷取畫面", "스크린샷", "화면 캡처",
    "ภาพหน้าจอ", "ảnh chụp màn hình", "ảnh màn hình", "tangkapan layar", "jepretan layar",
)  # fmt: skip
_NAME = re.compile("|".join(re.escape(fold(name)) for name in _NAMES))

# Sizes that photos are commonly made in, such as 1024 x 768 and 2048 x 1536, are left out.
_SCREENS = frozenset(
    (
        # iPhone
        "640x1136 750x1334 828x1792 1080x2340 1125x2436 1170x2532 1179x2556 1206x2622 1242x2208 1242x2688 1260x2736 "
        "1284x2778 1290x2796 1320x2868 "
        # iPad
        "1488x2266 1620x2160 1640x2360 1668x2224 1668x2388 1668x2420 2048x2732 2064x2752 "
        # Android
        "720x1520 720x1600 720x1612 1080x2160 1080x2220 1080x2246 1080x2280 1080x2316 1080x2376 1080x2400 1080x2408 "
        "1080x2412 1080x2424 1080x2460 1080x2520 1220x2712 1260x2800 1280x2856 1344x2992 1440x2880 1440x2960 "
        "1440x3040 1440x3088 1440x3120 1440x3168 1440x3200 "
        # monitors and laptops
        "768x1366 800x1280 864x1536 900x1440 900x1600 1050x1680 1080x1920 1080x2560 1200x1920 1440x2560 1440x3440 "
        "1440x5120 1504x2256 1600x2560 1600x3840 1664x2560 1800x2880 1800x3200 1864x2880 1912x2940 1964x3024 "
        "2100x3360 2160x3840 2214x3420 2234x3456 2240x3584 2338x3600 2400x3840 2520x4480 2880x5120 3384x6016"
    ).split()
)


def is_screenshot_name(name: str) -> bool:
    return _NAME.search(fold(name)) is not None


def is_screen_size(width: int, height: int) -> bool:
    return f"{min(width, height)}x{max(width, height)}" in _SCREENS
