"""What the names of a file and of its folders say about when it was taken."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import PurePath

from photosearch.media.written_dates import MONTHS, Date, date_of, dates_in
from photosearch.user_text import fold

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_LEVELS = 4

# Apps that name a file by the seconds or milliseconds since 1970.
_SINCE_1970 = re.compile(
    r"(?:(?:FB_IMG_|mmexport|wx_camera_|microMsg\.|Screenshot_|IMG_|VID_)(?=\d{13}(?!\d))|RPReplay_Final)(1\d{9})"
)
_IN_UTC = re.compile(r"PXL_|\d{8}_\d{9}_iOS")  # a Pixel's names, and OneDrive's for what an iPhone uploads
# A camera's name: four capitals or digits, and a counter. With Snapseed's `-01` behind it, that looks like a month too.
_CAMERA_COUNTER = re.compile(
    rf"^(?!(?i:{'|'.join(MONTHS)})[\d_])(?!\d{{4}})(?:[A-Z\d_]{{4}}|(?i:img_|dsc[_fn]))\d{{4}}(?!\d|(?:[-_. ]?\d){{3}})"
)
_RANDOM = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{20,}", re.IGNORECASE)
_SHORT_TIME = re.compile(r"(?<!\d)(\d{6})[-_]?(\d{6})(?!\d)")
_LONE_YEAR = re.compile(r"(?<![^\W_])(?<!\d[.,#-])(?:1[89]|20)\d\d(?=$|[\W_]|[年년])(?![-–]\d\d(?!\d)|['’]s|\.\d)")
# In a file's name, a number after these counts files.
_COUNTED = re.compile(
    r"(?<![a-z])(?:(?:img|dsc\w?|dji|mvi|vid|mov|pict?|pics|picture|image|imagen|bild|scan|frame|file|page"
    r"|slide|video|clip|copy|thumb(?:nail)?|tile|out(?:put)?|render|untitled|unnamed|download|snapchat|sample|item"
    r"|(?<![a-z] )(?:photo|foto)|(?!ca|in|of|um|en|im)[a-z]{1,2})[\W_]+|[a-z]{3,}\.)(?:1[89]|20)\d\d"
)
# In any name, these make a number a size, a count, a rank, an address or a version.
_NO_YEAR = re.compile(
    r"(?<![a-z])(?:(?:top|room|apt|suite|flight|order|roll|no|nr|windows|office|ubuntu|lightroom|photoshop)[\W_]+\d{4}"
    r"|wallpapers?|banner|hero|px|\d ?[x×] ?\d+|(?<!\d)\d\d00[\W_]+best|\d{4} (?:\w+ ){1,2}(?:street|avenue))(?![a-z])"
    r"|[-_@](?:18\d\d|1920|2000)$"
)
# These make a date the limit of a period: `before 2010`, `2010+`, `winter 2011-12`.
_OPEN_ENDED = re.compile(
    r"(?<![a-z])(?:before|pre|until|till|up to|after|since|bis|vor|ab|seit|avant|apres|depuis|antes de|hasta|desde)"
    r"[\W_]+(?:[a-z]+ )?(?:1[89]|20)\d\d"
    r"|\d(?:\+|[\W_]+(?:(?:and|or) (?:earlier|older|later|before)|onwards?))(?![a-z\d])"
)
_SEASON = re.compile(r"season|saison|school|schuljahr|winter")
_TWO_YEARS = re.compile(r"(?<!\d)\d\d(\d\d)[-_](\d\d)(?![-_.]?\d)")
_LAST_DAY = re.compile(r"\d{4}([-_.]?)\d\d\1(\d\d)(?:-|–|\.\.| (?:-|–|to|bis) )([0-3]\d)(?![-_.:]?\d)")
# The date of such a folder is when files were put into it. No folder above a backup says more of them.
_BACKUP = re.compile(
    r"(?<![a-z])(?:back ?ups?|takeout|downloads?|downloaded|dump|snapshots?|recovered|sicherung|sauvegarde|respaldo)"
    r"(?![a-z])"
)
_BATCH = re.compile(
    r"(?<![a-z])(?:(?:export|import|upload)(?:s|ed)?|transfer(?:red)?|copied|sorted|scanned|digiti[sz]ed|gescannt"
    r"|numerise|escanead[oa]s?)(?![a-z])"
)
# The folders that are named after a user or a drive, and a camera's numbered ones.
_SYSTEM_FOLDER = re.compile(
    r"^(?:[A-Z]:)?/(?:home|Users|Volumes|run/user)/[^/]+|^(?:/run)?/media/[^/]+/[\dA-F]{4}-[\dA-F]{4}(?=/)"
    r"|(?<=/DCIM/)\d{3}_\d{4}"
)
_MONTH_FOLDER = re.compile(
    rf"(?P<number>[01]?\d)[月월]?|(?:[01]?\d[\W_]*)?(?P<name>{'|'.join(MONTHS)})"
    r"|(?P<month>[01]\d)[-_. ]?(?P<day>[0-3]\d)(?:[\W_]+\D.*)?"
)
_DAY_FOLDER = re.compile(r"([0-3]\d|\d(?=$|[日일]))(?:[日일]|[\W_]+\D.*)?")
_PACKED_MONTH = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(?:[_ ].*)?")


def date_of_name(name: str) -> Date | None:
    """It is aware where such names are known to be in UTC."""
    if match := _SINCE_1970.match(name):
        return Date(EPOCH + timedelta(seconds=int(match[1])))
    stem = _CAMERA_COUNTER.sub("", _RANDOM.sub("", name.rpartition(".")[0] or name))
    if date := _full_date(stem):
        is_utc = _IN_UTC.match(name) and date.precision == "second"
        return Date(date.start.replace(tzinfo=UTC)) if is_utc else date
    folded = fold(stem)
    is_described = re.search(r"[^\W\d_]{2}|^\d{4}[-_ ]0\d{2,3}$", folded) and not _COUNTED.search(folded)
    return (_packed_month(folded) or _lone_year(folded)) if is_described else None


def clock_in_name(name: str) -> datetime | None:
    """For comparing with a time that is known. So it takes `190304_101112` too, which alone could be anything."""
    if date := date_of_name(name):
        return date.start if date.precision == "second" and not date.start.tzinfo else None
    with suppress(ValueError):
        if match := _SHORT_TIME.search(name):
            return datetime.strptime(match[1] + match[2], "%y%m%d%H%M%S")
    return None


@lru_cache(1024)
def date_of_folder(directory: str) -> Date | None:
    """From the nearest folder that has a date, and the month and day in the folders below it: `1987/07/04`."""
    path = _SYSTEM_FOLDER.sub("", PurePath(directory).as_posix() + "/").removesuffix("/")
    names = [fold(_RANDOM.sub("", part)) for part in path.split("/")[-_MOST_LEVELS:]]
    for level in reversed(range(len(names))):
        if _BACKUP.search(name := names[level]):
            return None
        if not _BATCH.search(name) and (date := _period(name)):
            for below in names[level + 1 :]:
                if not (narrower := _narrowed(date, below)):
                    break
                date = narrower
            return date
    return None


def _period(name: str) -> Date | None:
    """For a range, the month or the year that holds all of it, if there is one."""
    years = _TWO_YEARS.search(name)
    if _OPEN_ENDED.search(name) or (years and int(years[1]) + 1 == int(years[2]) and _SEASON.search(name)):
        return None
    if not (date := _full_date(name)):
        return _packed_month(name) or _lone_year(name)
    ends = {other.iso[:10] for other in dates_in(name) if other.precision == date.precision}
    if (days := _LAST_DAY.search(name)) and days[3] > days[2]:
        ends.add(f"{date.iso[:7]}-{days[3]}")
    if len(ends) == 1:
        return date
    wider = date_of(date.start.year, date.start.month), date_of(date.start.year)
    return next((period for period in wider if all(end.startswith(period.iso) for end in ends)), None)


def _narrowed(date: Date, name: str) -> Date | None:
    with suppress(ValueError):
        if date.precision == "year" and (match := _MONTH_FOLDER.fullmatch(name)):
            month = MONTHS.get(match["name"]) or int(match["number"] or match["month"])
            return date_of(date.start.year, month, int(match["day"] or 0))
        if date.precision == "month" and (match := _DAY_FOLDER.fullmatch(name)):
            return date_of(date.start.year, date.start.month, int(match[1]))
    return None


def _full_date(text: str) -> Date | None:
    return next((date for date in dates_in(text) if _has_come(date.start.year)), None)


def _packed_month(name: str) -> Date | None:
    match = _PACKED_MONTH.fullmatch(name)
    return date_of(int(match[1]), int(match[2])) if match and _has_come(int(match[1])) else None


def _lone_year(text: str) -> Date | None:
    """None for a range of years, or for one among other long numbers, such as a size. `0012` only counts files."""
    years, numbers = _LONE_YEAR.findall(text), re.findall(r"(?<!\d)(?!0\d{3}(?!\d))\d{4,}", text)
    is_serial = re.search(r"(?<![^\W_])(?=[a-f]*\d)[0-9a-f]{4}-(?=[a-f]*\d)[0-9a-f]{4}(?![^\W_])", text)
    is_year = len(years) == len(numbers) == 1 and not is_serial and _has_come(int(years[0]))
    return date_of(int(years[0])) if is_year and not (_NO_YEAR.search(text) or _OPEN_ENDED.search(text)) else None


def _has_come(year: int) -> bool:
    """Any other year is a serial number."""
    return 1850 <= year <= datetime.now(UTC).year + 1
