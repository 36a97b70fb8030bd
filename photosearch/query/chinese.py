"""Dates, places and exclusions in Chinese, which has no spaces to split at."""

import re
from datetime import date

from photosearch.errors import QueryError
from photosearch.query.dates import date_filter, read_date_value
from photosearch.query.filter_values import place_filter
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Days, Filter
from photosearch.query.sentence import GAP
from photosearch.query.spans import MONTHS
from photosearch.query.word_lists import is_everyday_place
from photosearch.user_text import fold

_DIGITS = dict(zip("〇零一二两兩三四五六七八九", "0012223456789", strict=True))
_YEARS = {"今年": "this year", "去年": "last year", "前年": "2 years ago"}
_IN_A_YEAR = {
    "春天": "spring", "春季": "spring", "夏天": "summer", "夏季": "summer", "秋天": "autumn", "秋季": "autumn",
    "冬天": "winter", "冬季": "winter", "圣诞节": "christmas", "聖誕節": "christmas", "平安夜": "christmas eve",
    "万圣节": "halloween", "情人节": "valentines day", "元旦": "new years day", "国庆节": "october 1-7",
}  # fmt: skip
_RECENT = {
    "今天": "today", "昨天": "yesterday", "前天": "2 days ago", "昨晚": "last night", "上周末": "last weekend",
    "上周": "last week", "上週": "last week", "上星期": "last week", "这周": "this week", "本周": "this week",
    "上个月": "last month", "上個月": "last month", "这个月": "this month", "本月": "this month",
}  # fmt: skip
_UNITS = {"年": "years", "个月": "months", "個月": "months", "周": "weeks", "天": "days"}
_OPEN = {"以前": "before", "之前": "before", "以后": "after", "之后": "after", "以来": "since", "至今": "since"}
_NUMBER = r"(?:\d{1,2}|[一二三]?十[一二三四五六七八九]?|[一二两兩三四五六七八九])"
_MONTH = rf"(?P<month>{_NUMBER})月份?(?![饼亮龄球光])(?:(?P<day>{_NUMBER})[日号號])?"
# The characters of a date also meet by chance, where one word ends and the next begins: `晚上|周围`, `眼前|天空`.
_BY_CHANCE = "(?<=[眼以之面门窗提目从])前|(?<=[晚早路地马身])上|(?<=[过失])去|(?<=[如至当])今|(?<=[日基])本|.周围|.年轻"
# Compiled on first use, so that a query with no Chinese in it does not pay for it.
_PERIOD = (
    rf"(?<![\d十百千])(?!{_BY_CHANCE})(?:(?P<year>(?:[12１２]\d{{3}}|[一二][〇零九][〇零一二三四五六七八九]{{2}})年|{'|'.join(_YEARS)})"
    rf"(?:的?(?P<named>{'|'.join(_IN_A_YEAR)}))?|(?P<count>{_NUMBER})(?P<unit>{'|'.join(_UNITS)})前"
    rf"|(?P<recent>{'|'.join(_RECENT)})|(?={_NUMBER}月))(?:{_MONTH})?"
)
_TAKEN = "(?:拍摄|拍)?的?"
_VERBS = "吃喝看玩逛爬滑过度游买住跑散骑开参和跟与"
_LONGEST_NAME = 10


def is_chinese(text: str) -> bool:
    return any("一" <= character <= "鿿" for character in text)


def read_chinese_date(value: str, today: date) -> Days | None:
    rest, filters = _take_dates(value, today)
    days = filters[0].values[0] if rest == GAP else None
    return days if isinstance(days, Days) else None


def take_chinese(text: str, lexicon: Lexicon, today: date) -> tuple[str, list[Filter], list[str]]:
    """The text with gaps, and the filters and exclusions that stood in them."""
    text, dates = _take_dates(text, today)
    text, excluded = _take_exclusions(text)
    text, places = _take_places(text, lexicon)
    # `吉他的照片` asks for a guitar, as `photos of` does.
    return re.sub(r"(?<=\w)的(?:照片|图片|圖片|相片)(?=\s*$)", GAP, text), places + dates, excluded


def set_names_apart(text: str, lexicon: Lexicon) -> str:
    """Puts spaces round the library's names, so that they are words. In a long sentence, only round those of people."""
    known = lexicon.known
    lists = [known.people] + [known.tags, known.folders, known.albums] * (len(text) <= _LONGEST_NAME)
    names = sorted({name for each in lists for name in each.chinese_words if name in text}, key=len, reverse=True)
    return re.sub("|".join(names), r" \g<0> ", text) if names else text


def _take_dates(text: str, today: date) -> tuple[str, list[Filter]]:
    filters = []
    period = re.compile(_PERIOD)
    while first := next((match for match in period.finditer(text) if match[0]), None):
        english, end = _in_english(first), first.end()
        second = period.match(text, end + 1) if text[end : end + 1] in ("到", "至", "-", "~", "～") else None
        if second and second[0]:
            english, end = f"{english} to {_in_english(second)}", second.end()
        elif text[end : end + 2] in _OPEN:
            english, end = f"{_OPEN[text[end : end + 2]]} {english}", end + 2
        elif first["year"] and text[end : end + 1] == "代":
            english, end = f"{english}s", end + 1
        try:
            filters.append(date_filter((read_date_value(english, today),)))
        except QueryError:
            raise QueryError(f"{text[first.start() : end]} is not a date. Write it like 2019年3月4日.") from None
        text = text[: first.start()].rstrip("在从從") + GAP + re.sub(f"^{_TAKEN}", "", text[end:])
    return text, filters


def _in_english(match: re.Match[str]) -> str:
    words = [_RECENT.get(match["recent"]), _IN_A_YEAR.get(match["named"])]
    if match["month"]:
        month = next((name for name, number in MONTHS.items() if number == _number(match["month"])), "?")
        words += [month, match["day"] and str(_number(match["day"]))]
    if match["year"]:
        words.append(_YEARS.get(match["year"]) or str(_number(match["year"][:-1])))
    if match["count"]:
        words.append(f"{_number(match['count'])} {_UNITS[match['unit']]} ago")
    return " ".join(filter(None, words))


def _number(text: str) -> int:
    tens, ten, ones = "".join(_DIGITS.get(character, character) for character in text).partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)


def _take_exclusions(text: str) -> tuple[str, list[str]]:
    excluded: list[str] = []

    def take(match: re.Match[str]) -> str:
        excluded.extend(filter(None, re.split("或者|[和或、]", match[1])))
        return GAP

    # Before a verb, 没有 means `did not`. `Without a shirt` goes to the model whole, as in English.
    negation = (
        "(?<!有)(?:但是?|而)?(?:没有|沒有|不要|不含|不包括)(?![穿戴带看在被系拿动]|衬衫|上衣|衣服|叶子)(?:任何)? ?"
    )
    return re.sub(negation + r"((?:(?!的|在|[没沒]有)[\w、]){1,12})(?:的|(?=在|[没沒]有|\W|$))", take, text), excluded


def _take_places(text: str, lexicon: Lexicon) -> tuple[str, list[Filter]]:
    filters = []
    at = 0
    while at < len(text):
        led = text[at - 1 : at] in ("在", "去", "到", "于")
        opens = not text[at - 1 : at].isalnum() and text[at - 1 : at] not in ('"', "“")
        end = _name_end(text, at, lexicon) if (led or opens) and is_chinese(text[at]) else None
        if end:
            rest = text[end:]
            # `东京的夜景` and `在东京吃拉面`, but neither `北京烤鸭` nor `在中国餐馆里`.
            closed = not rest[:1].isalnum() or rest.startswith(("的", "拍", "旅行", "旅游", "照片"))
            if closed or (led and rest[0] in _VERBS) or _name_end(text, end, lexicon):
                filters.append(place_filter(text[at:end], lexicon))
                at -= led
                text = text[:at] + GAP + re.sub(f"^(?:旅行|旅游)?{_TAKEN}", "", rest)
        at += 1
    return text, filters


def _name_end(text: str, at: int, lexicon: Lexicon) -> int | None:
    ends = range(min(len(text), at + _LONGEST_NAME), at + 1, -1)
    names = ((end, fold(text[at:end])) for end in ends if text[at:end].isalpha() and text[end - 1] not in "边上下")
    return next((end for end, name in names if lexicon.place(name) and not is_everyday_place(name)), None)
