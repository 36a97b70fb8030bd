"""The words of a query are matched to the names that the library knows."""

from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_catalog import Catalog

from photosearch.errors import QueryError
from photosearch.query import word_lists
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Role
from photosearch.query.parser import parse

FOLDERS = [
    "2019-07 Italy trip", "Tom & Sarah wedding", "Old scans", "Grandma Rose 80th", "Emma's 5th birthday", "Beach",
    "Holidays/Côte d'Azur", "LofotenKayaking", "Christmas 2019", "No Limits", "Rock + Roll", "date: unknown",
    "DCIM/100APPLE", "Noah_s graduation", "北京旅行",
]  # fmt: skip
PEOPLE = ["Uncle Bob", "Rose", "Max Müller", "Sarah Connor", "Tom White", "Florence", "Zoë", "Andrea", "Søren", "小明"]
PEOPLE += ["Mum"]
PLACES = [
    ("Venice", "venise", "venedig"),
    ("Italy", "italien"),
    ("Rome",),
    ("Yosemite Valley",),
    ("Turkey",),
    ("Florence",),
]
ITALY, BIRTHDAY = 'folder:"2019-07 Italy trip"', 'folder:"Emma\'s 5th birthday"'
BOB, SARAH, TOM, MAX = (f'person:"{name}"' for name in ("Uncle Bob", "Sarah Connor", "Tom White", "Max Müller"))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    made = Catalog(tmp_path_factory.mktemp("catalog"))
    for number in range(50):
        made.add(f"Camera Roll/{number}.jpg")
    for folder in FOLDERS:
        made.add(f"{folder}/a.jpg")
    for name in PEOPLE:
        made.add(people=[name])
    for place in PLACES:
        made.add(place=place)
    made.add("quillon_regatta_01.jpg", camera="Apple iPhone 12", keywords=["Emma", "dog"])
    made.add("KestrelwickGymkhana.jpg")
    made.add(title="Vasterby harbour", camera="Canon EOS 7D", albums=["Sailing week"])
    yield lambda text: parse(text, Lexicon(made.db, Path.cwd()), today=date(2027, 1, 2), cwd=Path.cwd())
    made.db.close()


READINGS = {
    # Folders, albums, titles and file names
    "italy trip": ITALY,
    "TRIP ITALY": ITALY,
    "tom and sarah wedding": 'folder:"Tom & Sarah wedding"',
    "sarah's wedding": 'folder:"Tom & Sarah wedding"',
    "old scans": 'folder:"Old scans"',
    "grandma rose": 'folder:"Grandma Rose 80th"',
    "cake at emma's birthday": f"cake · {BIRTHDAY}",
    "cake at emma’s fifth birthday party": f"cake · {BIRTHDAY}",
    "emmas birthday cake": f"cake · {BIRTHDAY}",
    "noah's graduation": 'folder:"Noah_s graduation"',
    "cote dazur": 'folder:"Côte d\'Azur"',
    "lofoten kayaking": "folder:LofotenKayaking",
    "photos from the beach folder": "folder:Beach",
    "no limits": 'folder:"No Limits"',
    "emma's bday": BIRTHDAY,
    "grandma's 80th birthday": 'folder:"Grandma Rose 80th"',
    "our beach trip": "folder:Beach",
    "horses not from the beach": "horses · not folder:Beach",
    "sailing week": 'album:"Sailing week"',
    "boats at quillon regatta": 'boats · name:"quillon regatta"',
    "vasterby": "title:vasterby",
    "date: unknown": 'folder:"date: unknown"',
    "北京旅行的蛋糕": "的蛋糕 · folder:北京旅行",
    # People and tags
    "bob": BOB,
    "uncle bob fishing": f"fishing · {BOB}",
    "my sister sarah": SARAH,
    "muller": MAX,
    "photos of max": MAX,
    "zoe's bike": "bike · person:Zoë",
    "soren": "person:Søren",
    "tom and sarah together": f"{TOM} · {SARAH}",
    "sarah & bob": f"{SARAH} · {BOB}",
    "sarah and rose wedding cake": f"wedding cake · {SARAH} · person:Rose",
    "neither mum nor sarah": f"not person:Mum · not {SARAH}",
    "rose alone": "alone · person:Rose",
    "rose selfie": "selfie · person:Rose",
    "sarah without rose outdoors": f"outdoors · not person:Rose · {SARAH}",
    "our rose": "person:Rose",
    "my horse rose": "horse · person:Rose",
    "photos with sarah in them": SARAH,
    "cute pictures featuring sarah": SARAH,
    "sarah on the road": f"road · {SARAH}",
    "cake without person:bob": f"cake · not {BOB}",
    "person:sarah or person:bob": f"{SARAH} or {BOB}",
    "sarah or bob": f"{SARAH} or {BOB}",
    "sarah without tom": f"not {TOM} · {SARAH}",
    "cake -bob": f"cake · not {BOB}",
    "rose at the beach": "beach · person:Rose",
    "emma on a bike": "bike · tag:Emma",
    "sarah videos": f"{SARAH} · type:video",
    "小明在海边": "在海边 · person:小明",
    "person:bob beach": f"beach · {BOB}",
    "person:tom white": TOM,
    # Places and cameras
    "venice boats": "boats · Venice",
    "boats venice": "boats · Venice",
    "bateaux à Venise en juillet 2019": "bateaux · Venice · 2019-07-01..2019-07-31",
    "Boote in Venedig": "Boote · Venice",
    "Fotos vom August 2022": "2022-08-01..2022-08-31",
    "yosemite": "Yosemite Valley",
    "yosemite national park": "Yosemite Valley",
    "rome road trip": "Rome",
    "horses from our rome trip": "horses · Rome",
    "Urlaub in Italien": f"Italy or {ITALY}",
    "iphone horse photos": 'horse · camera:"iPhone 12"',
    "canon camera": 'camera:"Canon EOS 7D"',
    "sarah outside of rome": f"not Rome · {SARAH}",
    "sarah away from rome": f"not Rome · {SARAH}",
    "sarah outside in rome": f"outside · Rome · {SARAH}",
    "horses that aren't from rome": "horses · not Rome",
    "photos that don't have a location": "not has:place",
    "what year did we visit rome": "Rome",
    "city break in rome": "Rome",
    "sarah with her uncle": f"{SARAH} · {BOB}",
    "kestrelwick gymkhana": 'name:"kestrelwick gymkhana"',
    "short clips": "length:..15 · type:video",
    "summer of 18": "2018-06-01..2018-08-31",
    "exactly 3 years ago": "2024-01-02",
    "this day in past years": "01-02 of any year",
    "place:yosemite": "Yosemite Valley",
    "italy": f"Italy or {ITALY}",
    "in florence": "Florence",
    "with florence": "person:Florence",
    "florence": "Florence or person:Florence",
    "turkey trip": "Turkey",
    "taken with my iphone": 'camera:"iPhone 12"',
    "canon photos": 'camera:"Canon EOS 7D"',
    "sunset shot on iphone": 'sunset · camera:"iPhone 12"',
    # The words around the subject
    "when did we go to rome": "Rome",
    "weekend in rome": "Rome",
    "show me our trip to italy": f"Italy or {ITALY}",
    "do i have any photos of a horse in rome?": "horse · Rome",
    "can you find that picture of sarah on a bike please": f"bike · {SARAH}",
    "pictures from when we were in rome": "Rome",
    "horse not at the lake": "horse · without lake",
    "horse not from the italy trip": f"horse · not {ITALY}",
    # Properties
    "favourites": "is:favourite",
    "favorite horse photos": "horse · is:favourite",
    "5 star photos": "rating:5",
    "four stars or more": "rating:4..",
    "vertical videos": "is:vertical · type:video",
    "panoramas": "is:panorama",
    "live photos": "is:live",
    "long videos": "length:60.. · type:video",
    "videos under 10 seconds": "length:..10s · type:video",
    "photos without location": "not has:place",
    "is:favorites has:gps length:1m..": "is:favourite · has:place · length:1m..",
}
PLAIN = [
    "a red rose", "roses", "beach", "a dog runs on the beach", "white horse", "old car", "apple", "camera roll",
    "andreas", "a man holding an iphone", "5 star hotel", "a boy with his favorite toy", "live music", "long hair",
    "vertical stripes", "turkey", "new shoes", "rose garden", "horse in orange", "paper clips",
    "elephant with its mum",
]  # fmt: skip


@pytest.mark.parametrize(("text", "understood"), READINGS.items())
def test_names_become_filters(read, text, understood):
    assert " · ".join(read(text).understood) == understood


@pytest.mark.parametrize("text", PLAIN)
def test_everyday_words_stay_words(read, text):
    assert read(text).understood == (text,)


@pytest.mark.parametrize(
    ("text", "role", "understood"),
    [
        ("beach", Role.HINT, "folder:Beach"),
        ("wedding cake", Role.HINT, 'cake · folder:"Tom & Sarah wedding"'),
        ("mum and baby elephant", Role.PLAIN, "mum and baby elephant"),
        ("rose in a vase", Role.PLAIN, "rose in a vase"),
        ("venice boats", Role.FALLBACK, "venice boats"),
        ("christmas 2019", Role.NAME, 'folder:"Christmas 2019"'),
        ("bob at christmas 2019", Role.NAME, f'folder:"Christmas 2019" · {BOB}'),
        ("rose garden", Role.HINT, "garden · person:Rose"),
        ("beach at the wedding", Role.HINT, 'beach · folder:"Tom & Sarah wedding"'),
        ("pizza rose", Role.HINT, "pizza · person:Rose"),
        ("canon boats", Role.HINT, 'boats · camera:"Canon EOS 7D"'),
        ("Rock + Roll", Role.NAME, 'folder:"Rock + Roll"'),
    ],
)
def test_a_doubtful_name_is_read_both_ways(read, text, role, understood):
    assert " · ".join(dict(read(text).others)[role].understood) == understood


@pytest.mark.parametrize("text", ["sarah and rose", "rose, max and sarah", "sarah with rose", "mum", "rose and my mum"])
def test_a_person_in_company_or_of_the_family_is_only_that_person(read, text):
    query = read(text)
    assert {one.field for one in query.filters} == {"person"} and not query.parts
    assert [role for role, _ in query.others if role is not Role.WRITTEN] == []


@pytest.mark.parametrize("text", ["a red rose", "roses", "camera", "apple", "a dog runs on the beach", "old car"])
def test_some_words_are_no_name_in_any_reading(read, text):
    assert read(text).others == ()


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("horse in tokyo", "Tokyo"),
        ("trip to New Zealand", "New Zealand"),
        ("japan", "Japan"),
        ("horse in China", "China"),
        ("horses from our tokyo trip", "Tokyo"),
        ("horse in uniform", None),
    ],
)
def test_a_place_with_no_photo_is_named(read, text, place):
    assert read(text).notes == ((f"No photo is known to be from {place}.",) if place else ())


def test_recent_photos_go_by_date(read):
    assert (read("recent horse photos").understood, read("recent horse photos").newest_first) == (("horse",), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person:Sara", "no such person"),
        ("is:round", "Write one of is:favourite"),
        ("has:wings", "Write one of has:place"),
        ("length:long", "Write length:60.."),
        ("length:60..10", "not a range of seconds"),
    ],
)
def test_a_wrong_value_is_named_with_its_remedy(read, text, message):
    with pytest.raises(QueryError, match=message):
        read(text)


PIECES = sorted({word for text in [*READINGS, *PLAIN, *FOLDERS, *PEOPLE] for word in text.split()})


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(exclude_categories=()), max_size=3)).map(" ".join))
def test_no_string_crashes_the_parser(read, text):
    try:
        query = read(text)
    except QueryError as error:
        assert str(error)
    else:
        for reading in [query, *dict(query.others).values()]:
            assert all(part.words and "\0" not in part.words for part in reading.parts)


@pytest.mark.parametrize("name", ["everyday_words", "everyday_places", "major_places", "minor_places"])
def test_each_entry_of_a_word_list_is_found_and_nothing_else(name):
    entries = Path(word_lists.__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").split()
    assert entries == sorted(entries)
    assert all(word_lists._has(name, entry.replace("_", " ")) for entry in [*entries[::23], entries[-1]])
    assert not any(word_lists._has(name, text) for text in ("", " ", "!", f"{entries[5]}qq", "\U0010ffff", "\udcff"))
