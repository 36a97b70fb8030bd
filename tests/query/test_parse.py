"""What people type, and what is understood by it."""

import re
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_catalog import Catalog

from photosearch.catalog import names, tags
from photosearch.cli.arguments import join_arguments
from photosearch.errors import QueryError
from photosearch.query.filter_values import quote
from photosearch.query.filters import FILTERS
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Days, Filter, Part, Query
from photosearch.query.parser import MAX_LENGTH, parse

TODAY = date(2027, 1, 2)
YEAR = "2019-01-01..2019-12-31"
SUMMER = "2026-06-01..2026-08-31"
TOWNS = "Lisbon Paris France Tokyo Japan Turkey Nice Orange Reading China Bath Rome Munich Beijing Man Park"


OTHER_NAMES = {
    "munchen": "Munich", "东京": "Tokyo", "日本": "Japan", "北京": "Beijing", "中国": "China", "公园": "Park",
    "usa": "United States", "us": "United States", "new york": "New York City", "the rocks": "The Rocks",
    "st. louis": "St. Louis", "city park": "City Park",
}  # fmt: skip
SAVED = {
    "dogs": "dog last summer", "best of": "rating:5", "mix": "2:dog + cat", "nested": "saved:dogs -night",
    "ping": "saved:pong", "pong": "saved:ping", "stale": "tag:gone",
    **{f"wide{n}": f"saved:wide{n + 1} saved:wide{n + 1}" for n in range(40)}, "wide40": "dog",
}  # fmt: skip


@pytest.fixture(scope="module")
def catalog(tmp_path_factory, folder):
    made = Catalog(tmp_path_factory.mktemp("catalog"))
    for name, shown in ({town.lower(): town for town in TOWNS.split()} | OTHER_NAMES).items():
        made.add(place=(shown, name))
    made.add("My trip/IMG_0042.HEIC", camera="Apple iPhone 12 Pro", text="free hugs")
    made.add("Holidays in Spain/a.jpg", people=["Emma", "Rose"])
    made.add("2019-07 Lofoten trip/a.jpg")
    made.add("Emma's 5th birthday/a.jpg")
    made.add(folder / "unplugged.jpg")
    with made.db.writing():
        for tag in ("dog", "hot dog", "Café", "cat"):
            tags.find_or_add(made.db, tag)
        for name, query in SAVED.items():
            names.save_search(made.db, name, query)
    yield made
    made.db.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "My Photos").mkdir()
    for name in ("cat.jpg", "car.jpg", "pool.jpg", "My Photos/a.jpg", "Bob's cat - 2.jpg", "猫，狗.jpg"):
        (folder / name).touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        patch.setenv("USERPROFILE", str(folder))
        yield folder


@pytest.fixture(scope="module")
def read(catalog, folder):
    return lambda text, **options: parse(text, Lexicon(catalog.db, folder), today=TODAY, cwd=folder, **options)


PARSES = {
    "": "",
    # Dates
    "sunset in Lisbon last summer": f"sunset · Lisbon · {SUMMER}",
    "cake in March 2019": "cake · 2019-03-01..2019-03-31",
    "snow before 2015": "snow · ..2014-12-31",
    "snow after 2015": "snow · 2016-01-01..",
    "dog since March": "dog · 2026-03-01..",
    "dog from 2019 onwards": "dog · 2019-01-01..",
    "beach 2019": f"beach · {YEAR}",
    "2019 beach": f"beach · {YEAR}",
    "dog taken in 2019": f"dog · {YEAR}",
    "dog in 2019 on a beach": f"dog on a beach · {YEAR}",
    "pictures from 2019": YEAR,
    "show me all my photos of 2019": YEAR,
    "christmas 2019": "2019-12-24..2019-12-26",
    "christmas tree 2019": f"christmas tree · {YEAR}",
    "dinner on Christmas Eve": "dinner · 12-24 of any year",
    "fireworks on New Year’s Eve 2018": "fireworks · 2018-12-31..2019-01-01",
    "people march in may": "people march · 05-01..05-31 of any year",
    "december": "12-01..12-31 of any year",
    "party on the 4th of March, 2019": "party · 2019-03-04",
    "party on 25/12/2019": "party · 2019-12-25",
    "hike between 2015 and 2018": "hike · 2015-01-01..2018-12-31",
    "hike from March to June 2019": "hike · 2019-03-01..2019-06-30",
    "hike 2019-03..2019-06": "hike · 2019-03-01..2019-06-30",
    "hike in 2017 or 2019": f"hike · 2017-01-01..2017-12-31 or {YEAR}",
    "hike not in 2019": f"hike · not {YEAR}",
    "grandma in the 1960s": "grandma · 1960-01-01..1969-12-31",
    "dog over the last 2 years": "dog · 2025-01-02..2027-01-02",
    "school in 2018-19": "school · 2018-01-01..2019-12-31",
    "lunch yesterday": "lunch · 2027-01-01",
    "yesterday's lunch": "lunch · 2027-01-01",
    "receipts from last week": "receipts · 2026-12-21..2026-12-27",
    "cat 3 years ago": "cat · 2024-01-01..2024-12-31",
    "where was the dog last summer?": f"dog · {SUMMER}",
    # Places
    "Lisbon": "Lisbon",
    "photos of lisbon": "Lisbon",
    "our trip to Japan": "Japan",
    "food on a trip to Japan": "food · Japan",
    "beer in München": "beer · Munich",
    "cafe in Paris, France": "cafe · Paris · France",
    "Paris, France": "Paris · France",
    "road in the USA": "road · United States",
    "road in the US": "road · United States",
    "taxi in new york at night": "taxi at night · New York City",
    "arch in St. Louis": "arch · St. Louis",
    "sunset Lisbon 2019": f"sunset · Lisbon · {YEAR}",
    "sunset, Lisbon": "sunset · Lisbon",
    "Lisbon last summer": f"Lisbon · {SUMMER}",
    "2019 Lisbon": f"Lisbon · {YEAR}",
    "Turkey 2019": f"Turkey · {YEAR}",
    "turkey 2019": f"turkey · {YEAR}",
    "beach in turkey": "beach · Turkey",
    "beach in Nice": "beach · Nice",
    "abbey in Bath": "abbey · Bath",
    "church in Paris or Rome": "church · Paris or Rome",
    "church in Paris, Lisbon or Rome": "church · Paris or Lisbon or Rome",
    "church not in Paris": "church · not Paris",
    # Exclusion
    "beach without people": "beach · without people",
    "beach with no people": "beach · without people",
    "beach no people": "beach · without people",
    "bed without dining table": "bed · without dining table",
    "bathroom without hair drier": "bathroom · without hair drier",
    "beach -people": "beach · without people",
    'table -"hot dog" -pizza': "table · without hot dog · without pizza",
    "street without cars or buses": "street · without cars · without buses",
    "street without cars, bikes and buses": "street · without cars · without bikes · without buses",
    "beach without people, sunset": "beach sunset · without people",
    "beach without people at sunset": "beach at sunset · without people",
    "beach without people in 2019": f"beach · without people · {YEAR}",
    "beach without anyone on it": "beach · without people",
    "a man without a hat riding a bike": "a man riding a bike · without hat",
    "a room with no windows and a red door": "a room and a red door · without windows",
    "Lisbon without people": "without people · Lisbon",
    "without people": "without people",
    "-night": "without night",
    "dog without screenshots": "dog · not type:screenshot",
    "dog NOT cat": "dog · without cat",
    "cats not dogs": "cats · without dogs",
    "Strand ohne Menschen": "Strand · without Menschen",
    "plage sans personne 2019": f"plage · without personne · {YEAR}",
    # The words round a subject
    "show me photos of my dog": "dog",
    "a picture of a volcano in 2019": f"a volcano · {YEAR}",
    "photos and videos of dogs": "dogs",
    "Fotos von Klavieren": "Klavieren",
    "all my photos": "",
    "pictures with snow": "snow",
    "screenshots": "type:screenshot",
    "videos from 2019": f"{YEAR} · type:video",
    "videos of Lisbon": "Lisbon · type:video",
    "my videos at the beach": "at the beach · type:video",
    "cat videos": "cat · type:video",
    "dog, cat or horse": "dog · cat · horse",
    "IMG_0042": "name:IMG_0042",
    "img_0042.HEIC": "name:img_0042.HEIC",
    # Filters
    "date:2019": YEAR,
    "DATE:2019 Tag:DOG": f"{YEAR} · tag:dog",
    'date:"last summer"': SUMMER,
    "date:last summer beach": f"beach · {SUMMER}",
    "-date:2019 -tag:dog -type:screenshot": f"not {YEAR} · not tag:dog · not type:screenshot",
    "place:Tokyo": "Tokyo",
    "place:new york pizza": "pizza · New York City",
    'place:"Paris, France"': "Paris · France",
    "place:New Atlantis": "place:New Atlantis",
    "sunset in place:Tokyo": "sunset · Tokyo",
    'tag:"hot dog" at night': 'at night · tag:"hot dog"',
    "tag:'hot dog'": 'tag:"hot dog"',
    'tag:"hot dog': 'tag:"hot dog"',
    "tag:dog on a beach": "on a beach · tag:dog",
    "tag:cafe, tag:dog": "tag:Café · tag:dog",
    "photos of tag:dog": "tag:dog",
    "camera:iphone sunset": "sunset · camera:iphone",
    "camera:iphone 12 pro sunset": 'sunset · camera:"iphone 12 pro"',
    "camera:iphone 13": 'camera:"iphone 13"',
    "camera:iphone 2019": f"{YEAR} · camera:iphone",
    "folder:my trip beach": 'beach · folder:"my trip"',
    "folder:Holidays in snow": "in snow · folder:Holidays",
    "name:IMG_20": "name:IMG_20",
    "type:Videos|raw": "type:video,raw",
    "text:invoice": "text:invoice",
    'receipt "wifi password"': 'receipt · text:"wifi password"',
    "“wifi password”": 'text:"wifi password"',
    '"last summer in Lisbon"': 'text:"last summer in Lisbon"',
    'a man with a "free hugs" sign': 'a man with a sign · text:"free hugs"',
    # Examples, weights and saved searches
    "like:~/cat.jpg": "like:cat.jpg",
    "like:car.jpg in snow": "in snow · like:car.jpg",
    "like:Bob's cat - 2.jpg asleep": "asleep · like:Bob's cat - 2.jpg",
    "like:unplugged.jpg": "like:unplugged.jpg",
    "2:golden retriever + like:pool.jpg": "2:golden retriever · like:pool.jpg",
    "dog + 0.5:like:pool.jpg in 2019": f"dog · 0.5:like:pool.jpg · {YEAR}",
    "16:9 wallpaper + sea": "16:9 wallpaper · sea",
    "saved:dogs": f"dog · {SUMMER}",
    "saved:dogs in snow": f"dog in snow · {SUMMER}",
    "saved:nested": f"dog · without night · {SUMMER}",
    "saved:best of cat": "cat · rating:5",
    "saved:mix": "2:dog · cat",
    # Chinese
    "2019年3月的蛋糕": "蛋糕 · 2019-03-01..2019-03-31",
    "２０１９年３月４日": "2019-03-04",
    "二〇一九年十二月的雪": "雪 · 2019-12-01..2019-12-31",
    "2019年3月到6月的花": "花 · 2019-03-01..2019-06-30",
    "2015年以前的雪": "雪 · ..2014-12-31",
    "去年的照片": "2026-01-01..2026-12-31",
    "去年夏天在东京拍的夜景": f"夜景 · Tokyo · {SUMMER}",
    "吉他的照片": "吉他",
    "昨天": "2027-01-01",
    "三年前的猫": "猫 · 2024-01-01..2024-12-31",
    "东京的夜景": "夜景 · Tokyo",
    "在东京": "Tokyo",
    "在东京吃拉面": "吃拉面 · Tokyo",
    "日本东京": "Japan · Tokyo",
    "没有人的海滩": "海滩 · without 人",
    "海滩，没有人和狗": "海滩 · without 人 · without 狗",
    "海滩，tag：dog，date：去年": "海滩 · 2026-01-01..2026-12-31 · tag:dog",
    "place：东京　夜景": "夜景 · Tokyo",
    "截图“密码”": "截图 · text:密码",
    "like:猫，狗.jpg": "like:猫，狗.jpg",
}
PLAIN = [
    "dog on a beach", "生日蛋糕", "Ein Hund läuft in den Park.", "um cachorro no parque", "photos of", "16:9 wallpaper",
    "video game", "music video", "watching videos", "a screenshot of a map", "old photos", "photos on a wall",
    "a man takes a picture of a dog", "trick or treat", "black or white dog", "B1234", "sans serif", "do not enter",
    "2:dog", "c++ book", "turkey on a plate", "turkey", "a nice view", "a paris poster",
    "a walk in nice weather", "a woman in orange", "A Woman In Orange", "man in reading glasses",
    "rice in turkey gravy", "page not found",
    "soup in china bowl", "a baby in the bath", "sitting at the rocks", "a dog in the city park", "made in China",
    "sunset in Narnia", "a boy with 2000 balloons", "2000 balloons", "a puzzle in 2000 pieces", "1967 mustang",
    "bus number 2010", "a dog in the spring water", "skiing in winter", "leaves in fall", "christmas tree", "christmas",
    "people in christmas sweaters", "easter eggs", "4th of july fireworks", "march", "a dog may jump",
    "a man in his 30s", "the last day of school", "the last summer", "the today show", "the 2018-19 season",
    "a no parking sign", "no smoking", "no entry sign", "a man with no shirt", "sign that says no dogs",
    "crossing without looking", "no. 5 on a door", "without", "the dog's ball", "kids' toys and 'things'",
    'a 12" pizza and a 14" pie', 'a stray " quote', '"dog on a beach', "t-shirt", "black - white", "-5 degrees",
    "clock at 10:30", "my favourite place: the beach", "note: red car", "https://example.org/a", "wow!!! (a dog)",
    'a girl making a "peace sign" with her hand', "北京烤鸭", "在中国餐馆里",
    "在公园玩的狗", "没有穿上衣的男人", "一月饼",
    "晚上周围的灯", "眼前天空", "以前年轻的样子", "over 2000 people", "一个牌子写着“甲”和乙写着“乙”的人",
]  # fmt: skip
REFUSED = {
    "date:2019-13": "date:2019-13 is not a date. Write date:2019",
    "date:2019-02-30": "date:2019-02-30 is not a date",
    "date:2020..2019": "end before they start",
    "date:easter": "another day each year",
    "cake in 2019-13": "2019-13 is not a date",
    "cake on February 30, 2019": "does not exist",
    "cake on 03/04/2019": "Write 2019-03-04 or 2019-04-03",
    "date:03/04/2019": "Write 2019-03-04 or 2019-04-03",
    "cake on 3/4/19": "Write the year first",
    "2019年13月": "2019年13月 is not a date",
    "tag:dgo": "tag:dgo: there is no such tag. Did you mean tag:dog",
    "tag:hot": 'Did you mean tag:"hot dog"',
    "tag:unknown": "tags define unknown",
    "beach tag:": "tag: needs a value",
    "tag: dog": "right after the colon",
    'text:""': "text: needs a value",
    "type:foo": "type:foo is not a type. Write one of type:photo",
    "rating:9": "rating:9 is not a rating",
    "rating:4..2": "rating:4..2 is not a rating",
    "like:My Photos/b.jpg in snow": "like:My Photos/b.jpg: there is no file",
    'like:"My Photos"': "is a folder",
    "-like:cat.jpg": "cannot be excluded",
    "saved:dgos": "Did you mean saved:dogs",
    "saved:ping": "saved:ping refers to itself",
    "saved:stale": "In saved:stale: tag:gone",
    "saved:wide0": "50 saved searches",
    "-saved:dogs": "-saved:dogs cannot be excluded",
    "0:dog + cat": "The weight 0:",
    "dog + -1:cat": "write -word",
}


@pytest.mark.parametrize(("text", "understood"), PARSES.items())
def test_queries_are_understood(read, text, understood):
    assert " · ".join(read(text).understood) == understood


@pytest.mark.parametrize("text", PLAIN)
def test_ordinary_words_reach_the_model_as_typed(read, text):
    query = read(text)
    assert (query.parts, query.excluded, query.filters) == ((Part(text),), (), ())


@pytest.mark.parametrize(("text", "message"), REFUSED.items())
def test_bad_input_is_named_with_its_remedy(read, text, message):
    with pytest.raises(QueryError, match=re.escape(message)):
        read(text)


def test_an_overlong_query_is_refused(read):
    assert read("dog " * (MAX_LENGTH // 4)).parts
    with pytest.raises(QueryError, match="at most 4,000"):
        read("dog " * MAX_LENGTH)


@pytest.mark.parametrize("part", ["-x{}", "a{} +", "like:cat.jpg", "name:{}"])
def test_a_query_with_too_many_parts_is_refused(read, part):
    assert read(" ".join(part.format(number) for number in range(30)))
    with pytest.raises(QueryError, match=r"Keep it to \d+"):
        read(" ".join(part.format(number) for number in range(200)))


def test_the_query_holds_what_was_understood(read, folder):
    query = read("2:dog in München + like:~/cat.jpg -people -type:video rating:4.. date:2019.. folder:~/x place:Oz")
    assert query.parts == (Part("dog", weight=2), Part(like=(folder / "cat.jpg",)))
    assert query.excluded == ("people",)
    assert [(one.field, one.values, one.negated) for one in query.filters] == [
        ("place", ("oz",), False),
        ("place", ("munchen",), False),
        ("date", (Days(date(2019, 1, 1)),), False),
        ("type", ("video",), True),
        ("rating", (4, 5), False),
        ("folder", (str(folder / "x"),), False),
    ]


def test_literal_words_are_not_parsed(read):
    text = 'tag:none in 2019 without "x"'
    assert read(text, literal=True) == Query((Part(text),))


SHELL = {
    "dog on a beach": "dog on a beach",
    "'sunset in Lisbon last summer'": f"sunset · Lisbon · {SUMMER}",
    'tag:"hot dog"': 'tag:"hot dog"',
    'tag:"hot dog" -night -date:2019': f'without night · not {YEAR} · tag:"hot dog"',
    '"tag:dog on a beach"': "on a beach · tag:dog",
    'like:"My Photos/a.jpg"': "like:a.jpg",
    'like:~/"My Photos"/a.jpg in snow': "in snow · like:a.jpg",
    '"like:car.jpg in snow"': "in snow · like:car.jpg",
    '"date:2019 beach"': f"beach · {YEAR}",
    'date:"last summer"': SUMMER,
    'text:"wifi password"': 'text:"wifi password"',
    "'text:\"wifi password\" router'": 'router · text:"wifi password"',
    '"text:invoice date:2019"': f"{YEAR} · text:invoice",
    "'\"wifi password\"'": 'text:"wifi password"',
    'folder:"My Trip"': 'folder:"My Trip"',
    'folder:"old scans" grandma': 'grandma · folder:"old scans"',
    '"folder:Holidays beach"': "beach · folder:Holidays",
    'camera:"iphone 12"': 'camera:"iphone 12"',
    'table -"hot dog"': "table · without hot dog",
    '"-people beach"': "beach · without people",
    "2:golden retriever + like:pool.jpg": "2:golden retriever · like:pool.jpg",
    "rating:4.. '' place:\"New York\"": "New York City · rating:4..",
}
needs_shell = pytest.mark.skipif(sys.platform == "win32" or not shutil.which("sh"), reason="needs a POSIX shell")


def through_shell(arguments):
    printed = subprocess.run(["sh", "-c", f"printf '%s\\0' {arguments}"], capture_output=True, check=True).stdout
    return join_arguments(printed.decode().split("\0")[:-1])


@needs_shell
@pytest.mark.parametrize(("arguments", "understood"), SHELL.items())
def test_queries_survive_a_shell(read, arguments, understood):
    assert " · ".join(read(through_shell(arguments)).understood) == understood


@needs_shell
def test_the_documented_examples_are_understood_as_shown(read):
    page = (Path(__file__).parents[2] / "docs" / "searching.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|$", page, re.MULTILINE)
    assert len(examples) >= 25
    for typed, understood in examples:
        assert " · ".join(read(through_shell(typed)).understood) == understood


ANY_TEXT = st.text(st.characters(exclude_categories=()))
PIECES = sorted({word for text in [*PARSES, *PLAIN, *REFUSED] for word in text.split()})
PIECES += [f"{name}:" for name in FILTERS] + [
    *"\"'“”-+~:.\0\ud800\udc80²٣年月",
    "..",
    "999",
    "0000",
    "9999",
    "ago",
]


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(ANY_TEXT | st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])).map("".join)))
def test_no_string_crashes_the_parser(read, typed):
    try:
        query = read(typed if isinstance(typed, str) else join_arguments(["".join(typed[:3]), "".join(typed[3:])]))
    except QueryError as error:
        assert str(error)
    else:
        for words in [*(part.words for part in query.parts), *query.excluded]:
            assert b"\0" not in words.encode()
        assert all(part.words or part.like for part in query.parts)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text("ab \"'“”\\/:-+~，日\n").filter(str.strip) | st.just("C:\\My Photos\\"))
def test_a_quoted_value_parses_back_exactly(read, value):
    query = read(f"dog camera:{quote(value)} -name:{quote(value)} + cat")
    assert [Filter(one.field, one.values, "", one.negated) for one in query.filters] == [
        Filter("camera", (value,), ""),
        Filter("name", (value,), "", negated=True),
    ]
    assert query.parts == (Part("dog"), Part("cat"))
