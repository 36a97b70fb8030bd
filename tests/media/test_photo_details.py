import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photosearch.errors import MediaError
from photosearch.media.photo_details import MAX_DETAILS_MB, Details, agreed, is_details_file
from photosearch.records import Metadata

HEADER = "imgName,fileChecksum,favorite,hidden,deleted,originalCreationDate,viewCount,importDate"
NAME = "Cafe\u0301, 9.41\u202fAM.jpg"
ROWS = [
    HEADER.split(","),
    ["a.jpg", "x", "yes", "no", "no", "Sunday July 15,2018 12:00 PM GMT", "0", ""],
    ["Café, 9.41\u202fAM.jpg", "x", "no", "yes", "no", "Friday March 1,2019 12:30 AM GMT", "0", ""],
]


def table(rows=ROWS, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "Photo Details.csv"

    def read(data):
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        details = Details()
        return details, details.read(path)

    return read


@pytest.mark.parametrize(
    "data",
    [
        table(),
        table(lineterminator="\r"),
        table(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
        "sep=;\r\n" + table(delimiter=";"),
        table(delimiter="\t"),
        table().encode("cp1252", "replace"),
        table().replace("\u202f", "\xa0"),
        table([row[::-1] for row in ROWS]),
        table([["My photos"], [], *ROWS[:2], [""] * 8, ROWS[0], ROWS[2]]),
        table().replace("yes", "TRUE").replace(",no", ",FALSE").replace("imgName", "Img Name"),
    ],
)
def test_it_is_read_however_a_spreadsheet_has_saved_it(read, data):
    details, faults = read(data)
    assert faults is None
    assert details.of("A.JPG") == [Metadata(fallback=datetime(2018, 7, 15, 12, tzinfo=UTC), favourite=True)]
    assert details.of(NAME) == [Metadata(fallback=datetime(2019, 3, 1, 0, 30, tzinfo=UTC), trashed=True)]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("b.jpg,x,no,yes,no,01/02/2018,0,", "line 2 has the date '01/02/2018'"),
        ("b.jpg,x,maybe,yes,no,,0,", "line 2 has 'maybe' for favorite"),
        ('b.jpg,x,no,yes,no,"Sunday July', "line 2 has the date"),
        ("b.jpg,x,no,yes", "line 2 is cut short"),
    ],
)
def test_a_bad_cell_is_named_and_costs_only_itself(read, line, fault):
    details, faults = read(f"{HEADER}\n{line}\n{table(ROWS[1:])}")
    assert faults.startswith(fault) and details.of("b.jpg") == [Metadata(trashed=True)]
    assert details.of("a.jpg")[0].favourite


def test_of_rows_with_one_name_only_what_all_say_counts_but_one_can_hide(read):
    details, _ = read(table([*ROWS[:2], ["a.jpg", *ROWS[2][1:]]]))
    assert agreed(details.of("a.jpg")) == Metadata(trashed=True)


def test_a_list_over_the_limit_is_refused(tmp_path):
    with open(path := tmp_path / "Photo Details.csv", "wb") as file:
        file.truncate(MAX_DETAILS_MB * 1_000_000 + 1)
    with pytest.raises(MediaError, match="over the limit"):
        Details().read(path)


def test_only_apples_lists_are_read():
    names = ["Photo Details.csv", "Photo Details-12.csv", "photo details (1).CSV", "Taxes.csv", "Photo Details.txt"]
    assert list(filter(is_details_file, names)) == names[:3]


@given(st.binary(max_size=80) | st.text('",;\0 yesno:July15-', max_size=80).map(str.encode))
def test_junk_between_rows_spoils_no_other_row(read, junk):
    details, _ = read(f"{HEADER}\n".encode() + junk + f"\n{table(ROWS[1:])}".encode())
    assert details.of("a.jpg")[-1].favourite and details.of(NAME)[-1].trashed
