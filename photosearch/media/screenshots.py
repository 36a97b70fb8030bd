"""The signs of a screenshot: its name, or the size of a screen."""

import re

from photosearch.user_text import fold

_NAMES = (
    "screenshot", "screencap", "scrnshot", "cleanshot",
    "bildschirmfoto", "capture d'écran", "capture d’écran", "captura de pantalla", "captura de tela",
    "captura de ecrã", "schermata", "istantanea schermo", "schermafbeelding", "schermopname", "skärmavbild",
    "skärmbild", "skjermbilde", "skærmbillede", "näyttökuva", "kuvakaappaus", "zrzut ekranu", "snímek obrazovky",
    "snímka obrazovky", "képernyőfotó", "képernyőkép", "captură de ecran", "ekran resmi", "ekran görüntüsü",
    "снимок экрана", "скриншот", "знімок екрана", "στιγμιότυπο", "צילום מסך", "لقطة شاشة", "スクリーンショット",
    "屏幕截图", "屏幕快照", "截屏", "截图", "截圖", "螢幕快照", "螢幕擷取畫面", "스크린샷", "화면 캡처",
    "ภาพหน้าจอ", "ảnh chụp màn hình", "ảnh màn hình", "tangkapan layar", "jepretan layar",
)  # fmt: skip
_NAME = re.compile("|".join([r"(?<![a-z])screen[ _-](?:shot|capture)", *(re.escape(fold(name)) for name in _NAMES)]))

# Sizes that photos are commonly made in, such as 1024 x 768 and 2048 x 1536, are left out.
_SCREENS = {
    # iPhone
    (640, 1136), (750, 1334), (828, 1792), (1080, 2340), (1125, 2436), (1170, 2532), (1179, 2556), (1206, 2622),
    (1242, 2208), (1242, 2688), (1260, 2736), (1284, 2778), (1290, 2796), (1320, 2868),
    # iPad
    (1488, 2266), (1620, 2160), (1640, 2360), (1668, 2224), (1668, 2388), (1668, 2420), (2048, 2732), (2064, 2752),
    # Android
    (720, 1520), (720, 1600), (720, 1612), (1080, 2160), (1080, 2220), (1080, 2246), (1080, 2280), (1080, 2316),
    (1080, 2376), (1080, 2400), (1080, 2408), (1080, 2412), (1080, 2424), (1080, 2460), (1080, 2520), (1220, 2712),
    (1260, 2800), (1280, 2856), (1344, 2992), (1440, 2880), (1440, 2960), (1440, 3040), (1440, 3088), (1440, 3120),
    (1440, 3168), (1440, 3200),
    # monitors and laptops
    (768, 1366), (800, 1280), (864, 1536), (900, 1440), (900, 1600), (1050, 1680), (1080, 1920), (1080, 2560),
    (1200, 1920), (1440, 2560), (1440, 3440), (1440, 5120), (1504, 2256), (1600, 2560), (1600, 3840), (1664, 2560),
    (1800, 2880), (1800, 3200), (1864, 2880), (1912, 2940), (1964, 3024), (2100, 3360), (2160, 3840), (2214, 3420),
    (2234, 3456), (2240, 3584), (2338, 3600), (2400, 3840), (2520, 4480), (2880, 5120), (3384, 6016),
}  # fmt: skip


def is_screenshot_name(name: str) -> bool:
    return _NAME.search(fold(name)) is not None


def is_screen_size(width: int, height: int) -> bool:
    return (min(width, height), max(width, height)) in _SCREENS
