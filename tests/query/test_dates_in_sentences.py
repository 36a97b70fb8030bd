"""The dates that are taken out of a sentence, in English, German, French and Spanish, and the words that stay."""

from contextlib import suppress
from datetime import date

import pytest
from babel.dates import get_day_names, get_month_names
from hypothesis import given, settings
from hypothesis import strategies as st

from photosearch.errors import QueryError
from photosearch.query.dates import date_filter, read_date_value, take_dates
from photosearch.query.foreign_date_words import LANGUAGES
from photosearch.query.sentence import Sentence
from photosearch.user_text import fold

SATURDAY = date(2027, 1, 2)
Y2019 = "2019-01-01..2019-12-31"
LAST_YEAR = "2026-01-01..2026-12-31"
LAST_SUMMER = "2026-06-01..2026-08-31"
SUMMER_2019 = "2019-06-01..2019-08-31"
JULY_2019 = "2019-07-01..2019-07-31"
EARLY_2023 = "2023-01-01..2023-04-30"
MID_2023 = "2023-05-01..2023-08-31"
LATE_2023 = "2023-09-01..2023-12-31"
MAY = "05-01..05-31 of any year"
NINETIES = "1990-01-01..1999-12-31"

# Each key is a date, and each of its values is a way to say it, as a whole sentence or as the value of `date:`.
WAYS_TO_SAY = {
    Y2019: [
        "'19", "’19", "‘19", "in '19", "in the year 2019", "im Jahr 2019", "im Jahre 2019", "aus dem Jahr 2019",
        "aus 2019", "von 2019", "en 2019", "de 2019", "de l'année 2019", "del año 2019", "en el año 2019", "del 2019",
        "en el 2019", "durante 2019",
    ],
    "1998-01-01..1998-12-31": ["in '98", "de 1998"],
    JULY_2019: [
        "july '19", "july’19", "jul. 2019", "im Juli 2019", "vom Juli 2019", "Juli '19", "en juillet 2019",
        "juil. 2019", "au mois de juillet 2019", "en julio de 2019", "julio del 2019", "julio del año 2019",
        "en el mes de julio de 2019", "JULIO 2019",
    ],
    "2022-08-01..2022-08-31": ["vom August 2022", "d'août 2022", "en aout 2022", "ago. 2022", "de agosto de 2022"],
    "2020-03-03": [
        "march 3 '20", "am 3. März 2020", "3. Maerz 2020", "3.Marz 2020", "vom 3. Mrz. 2020", "am 03.03.2020",
        "le 3 mars 2020", "du 3 mars 2020", "el 3 de marzo de 2020", "el día 3 de marzo de 2020", "3 de mar. de 2020",
    ],
    "2021-05-01": [
        "am ersten Mai 2021", "le 1er mai 2021", "le premier mai 2021", "le 01/05/2021", "am 1.5.2021",
        "el 1º de mayo de 2021", "el 1° de mayo de 2021", "el primero de mayo de 2021",
    ],
    "2020-04-03": ["3. April 2020", "am Freitag, den 3. April 2020", "le vendredi 3 avril 2020", "abril 3 de 2020"],
    "2019-10-31": ["an Halloween 2019", "à Halloween 2019", "en Halloween de 2019"],
    "2018-12-31..2019-01-01": ["Silvester 2018/19"],
    "2027-01-01..2027-01-31": ["diesen Monat", "ce mois-ci", "este mes"],
    "2021-01-01..": ["de 2021 en adelante"],
    "07-14 of any year": ["am 14. Juli", "le 14 juillet", "14 juillet", "el 14 de julio"],
    MAY: ["im Mai", "vom Mai", "im Monat Mai", "en mai", "au mois de mai", "en mayo"],
    "12-01..12-31 of any year": ["Dezember", "décembre", "diciembre"],
    # Open ends and ranges
    "..2018-12-31": ["before '19", "vor 2019", "von vor 2019", "avant 2019", "d'avant 2019", "antes de 2019"],
    "2020-01-01..": ["nach 2019", "après 2019", "después de 2019", "despues del año 2019"],
    "2019-01-01..": ["seit 2019", "ab 2019", "depuis 2019", "à partir de 2019", "desde 2019", "a partir del 2019"],
    "..2019-07-31": ["bis Juli 2019", "jusqu'en juillet 2019", "jusqu’à juillet 2019", "hasta julio de 2019"],
    "2015-01-01..2018-12-31": [
        "from '15 to '18", "since 2015 until 2018", "zwischen 2015 und 2018", "von 2015 bis 2018", "2015 bis 2018",
        "entre 2015 et 2018", "de 2015 à 2018", "entre 2015 y 2018", "desde 2015 hasta 2018", "de 2015-2018",
    ],
    "2019-03-01..2019-06-30": [
        "von März bis Juni 2019", "de mars à juin 2019", "mars-juin 2019", "entre marzo y junio de 2019",
        "desde marzo hasta junio de 2019",
    ],
    "2020-03-03..2020-03-05": [
        "vom 3. bis 5. März 2020", "vom 3. bis zum 5. März 2020", "3.-5. März 2020", "du 3 au 5 mars 2020",
        "entre le 3 et le 5 mars 2020", "del 3 al 5 de marzo de 2020", "du 3 mars au 5 mars 2020",
    ],
    "05-01..07-31 of any year": ["von Mai bis Juli", "de mai à juillet", "de mayo a julio"],
    # Seasons, holidays and decades
    SUMMER_2019: [
        "summer of '19", "summer ’19", "in the summer of '19", "im Sommer 2019", "été 2019", "à l'été 2019",
        "pendant l'ete 2019", "en el verano de 2019", "verano 2019",
    ],
    "2019-03-01..2019-05-31": ["Frühjahr 2019", "au printemps 2019", "en la primavera del 2019"],
    "2018-12-01..2019-02-28": ["im Winter 2018/19", "hiver 2018-2019"],
    "2019-12-24..2019-12-26": ["christmas '19", "zu Weihnachten 2019", "à Noël 2019", "en Navidad de 2019"],
    "2019-12-31..2020-01-01": ["an Silvester 2019", "à la Saint-Sylvestre 2019", "en Nochevieja de 2019"],
    "2019-04-19..2019-04-22": ["Ostern 2019", "à Pâques 2019", "en Pascua de 2019"],
    "2019-04-14..2019-04-21": ["holy week 2019", "en la Semana Santa de 2019"],
    "12-24..12-26 of any year": ["an Weihnachten", "à Noël", "en Navidad"],
    NINETIES: ["in den 90ern", "aus den 1990er Jahren", "dans les années 90", "des années 1990", "en los años 90"],
    # Counted from today
    LAST_YEAR: [
        "letztes Jahr", "vom letzten Jahr", "im vergangenen Jahr", "vor einem Jahr", "l'année dernière", "l'an dernier",
        "de l'an passé", "l annee derniere", "il y a un an", "el año pasado", "del ano pasado", "hace un año",
    ],
    LAST_SUMMER: [
        "letzten Sommer", "im Sommer letzten Jahres", "l'été dernier", "de l’ete dernier", "cet été",
        "el verano pasado", "el pasado verano", "en el verano del año pasado",
    ],
    "2027-01-01..2027-12-31": ["earlier this year", "dieses Jahr", "in diesem Jahr", "cette année", "este año"],
    "2026-12-01..2026-12-31": ["letzten Monat", "le mois dernier", "el mes pasado"],
    "2026-12-21..2026-12-27": ["letzte Woche", "la semaine dernière", "la semana pasada"],
    "2026-12-26..2026-12-27": ["am letzten Wochenende", "le week-end dernier", "el fin de semana pasado"],
    "2026-12-28": ["letzten Montag", "lundi dernier", "el lunes pasado"],
    "2026-05-01..2026-05-31": ["letzten Mai", "en mai dernier", "en mayo del año pasado"],
    "2026-12-24..2026-12-26": ["letzte Weihnachten", "à Noël dernier", "las Navidades pasadas"],
    "2027-01-02": ["heute", "von heute", "heute Morgen", "aujourd'hui", "d'aujourd'hui", "ce matin", "hoy", "de hoy"],
    "2027-01-01": ["gestern", "gestern Abend", "hier", "d'hier", "hier soir", "ayer", "ayer por la tarde"],
    "2026-12-31": ["vorgestern", "avant-hier", "anteayer"],
    "2024-01-01..2024-12-31": [
        "vor 3 Jahren", "von vor drei Jahren", "il y a 3 ans", "d'il y a trois ans", "hace 3 años", "de hace tres anos",
    ],
    "2020-01-01..2020-12-31": ["il y a sept ans"],
    "2026-10-02..2027-01-02": [
        "in den letzten 3 Monaten", "seit drei Monaten", "ces 3 derniers mois", "depuis 3 mois",
        "en los últimos 3 meses", "desde hace 3 meses",
    ],
    # Parts of a period
    EARLY_2023: [
        "early 2023", "in early '23", "at the beginning of 2023", "start of 2023", "early in 2023", "Anfang 2023",
        "Anfang des Jahres 2023", "début 2023", "au début de l'année 2023", "a principios de 2023",
    ],
    MID_2023: ["mid 2023", "mid-2023", "in the middle of 2023", "Mitte 2023", "mi-2023", "a mediados de 2023"],
    LATE_2023: [
        "late 2023", "towards the end of 2023", "Ende 2023", "fin 2023", "à la fin de 2023", "a finales de 2023",
    ],
    "2023-01-01..2023-06-30": ["in the first half of 2023", "im ersten Halbjahr 2023", "la primera mitad de 2023"],
    "2023-07-01..2023-12-31": ["second half of 2023", "au second semestre 2023"],
    "2023-05-01..2023-12-31": ["mid to late 2023"],
    "2023-02-01..2023-02-10": ["early february 2023", "Anfang Februar 2023", "début février 2023"],
    "2023-02-11..2023-02-20": ["mid-february 2023", "mid-feb '23", "à la mi-février 2023"],
    "2023-02-21..2023-02-28": ["end of feb 2023", "a finales de febrero de 2023"],
    "2023-02-01..2023-02-15": ["first half of february 2023"],
    "05-21..05-31 of any year": ["in late may", "end of may", "Ende Mai", "fin mai", "a finales de mayo"],
    "2019-08-01..2019-08-31": ["late summer 2019", "im Spätsommer 2019", "à la fin de l'été 2019"],
    "1990-01-01..1993-12-31": ["in the early 90s", "early 1990s", "early '90s", "au début des années 90"],
    "1994-01-01..1996-12-31": ["in the mid-90s", "Mitte der 90er"],
    "1997-01-01..1999-12-31": ["from the late 1990s", "at the end of the 90s"],
    "2026-01-01..2026-04-30": ["early last year", "Anfang letzten Jahres", "a principios del año pasado"],
    "2026-12-25..2026-12-27": ["late last week"],
    "2027-01-01..2027-01-02": ["late last night", "anoche"],
    "2023-09-01..": ["since late 2023", "seit Ende 2023", "depuis fin 2023"],
    # This day in another year
    "01-02 of any year": ["on this day", "on this day in past years", "an diesem Tag", "un día como hoy"],
    "2019-01-02": ["on this day in 2019", "this day 2019", "today in '19"],
    "2026-01-02": ["this day last year", "a year ago today", "last year on this day", "heute vor einem Jahr"],
    "2022-01-02": [
        "today 5 years ago", "today, five years ago", "5 years ago today", "on this day 5 years ago",
        "il y a 5 ans aujourd'hui", "hoy hace 5 años",
    ],
    "2026-01-01": ["a year ago yesterday"],
    "2026-12-26": ["a week ago today", "this time last week"],
    "2025-12-26..2026-01-09": ["this time last year", "around this time last year", "a year ago at this time"],
    "2025-01-01..2025-01-31": ["this month 2 years ago"],
}  # fmt: skip
SAID = [(text, days) for days, texts in WAYS_TO_SAY.items() for text in texts]
SENTENCES = {
    "Hund vom August 2022": "Hund · 2022-08-01..2022-08-31",
    "bateaux à Venise en juillet 2019": f"bateaux à Venise · {JULY_2019}",
    "playa en julio de 2019 con amigos": f"playa con amigos · {JULY_2019}",
    "Blumen im Mai am See": f"Blumen am See · {MAY}",
    "en mai le chien dort": f"le chien dort · {MAY}",
    "chien en 2019 à la plage": f"chien à la plage · {Y2019}",
    "Urlaub von 2019 Strand": f"Urlaub Strand · {Y2019}",
    "Hund vor dem Haus vor 2019": "Hund vor dem Haus · ..2018-12-31",
    "perro 3 de marzo en casa": "perro en casa · 03-03 of any year",
    "fotos de mayo": f"fotos · {MAY}",
    "plage hier": "plage · 2027-01-01",
    "hier à Paris": "à Paris · 2027-01-01",
    "perro ayer en el parque": "perro en el parque · 2027-01-01",
    "Schnee Anfang Mai": "Schnee · 05-01..05-10 of any year",
    "Hund nicht im Jahr 2019": f"Hund · not {Y2019}",
    "chien sauf en mai": f"chien · not {MAY}",
    "perro en 2019 o en 2026": f"perro · {Y2019} or {LAST_YEAR}",
    "See im Juni und Juli 2019": f"See · 2019-06-01..2019-06-30 or {JULY_2019}",
    "lake in june and july 2019": f"lake · 2019-06-01..2019-06-30 or {JULY_2019}",
    "lake in 2019 or in 2026": f"lake · {Y2019} or {LAST_YEAR}",
    "beach '19": f"beach · {Y2019}",
    "'19 beach": f"beach · {Y2019}",
    "beach summer of '19 with dogs": f"beach with dogs · {SUMMER_2019}",
    "dog early 2023 beach": f"dog beach · {EARLY_2023}",
    "dog in mid-2023 on a beach": f"dog on a beach · {MID_2023}",
    "dog on this day in Paris": "dog in Paris · 01-02 of any year",
    # Only the year is a date.
    "Chiang Mai 2019": f"Chiang Mai · {Y2019}",
    "LA 2019": f"LA · {Y2019}",
    "shark fin 2019": f"shark fin · {Y2019}",
    "fries with mayo 2019": f"fries with mayo · {Y2019}",
    "sapin de Noël 2019": f"sapin de Noël · {Y2019}",
    "barco en el mar 2019": f"barco en el mar · {Y2019}",
    "barco en el mar en 2019": f"barco en el mar · {Y2019}",
}
NO_DATES = [
    "a halloween with kids",
    "mars", "mars bar", "rover on mars", "2 mars bars", "mayo", "ham and mayo", "cinco de mayo", "2 mai tais",
    "Old Man of Hoy", "Ayer Itam", "the number '19' on a shirt", "a man 5' 10 tall", "a '67 mustang",
    "a man in his early 30s", "woman in mid-20s", "mid-air jump", "early morning", "late summer", "end of the road",
    "the end of the march", "in the middle of 2000 people", "standing to this day", "on this day trip", "this time",
    "Hier ist ein Hund", "Kinder spielen hier", "der hund ist hier", "Hund vor einem Haus", "Sommer", "Ski im Winter",
    "Band vor 2000 Zuschauern", "Puzzle aus 2000 Teilen", "Spielzeug ab 3 Jahren", "sein letzter Sommer",
    "am letzten Tag", "in den letzten Jahren", "die letzte Woche der Ferien", "Baum vor Weihnachten", "am Ende",
    "il a été pris", "il a été le dernier", "il a été dernier", "plage en été", "un été passé à la mer",
    "sapin de Noël", "il y a 3 chiens", "un enfant de 3 ans", "en sept morceaux", "puzzle de 2000 pièces",
    "la dernière semaine des vacances", "ces derniers mois", "mars 2",
    "playa en verano", "hace un día soleado", "fotos de Julio", "flores de mayo", "en el mar", "en mar abierto",
    "este mar", "árbol de Navidad", "fin de semana", "un niño de 3 años", "hoy en día",
]  # fmt: skip


def understood(text, today=SATURDAY):
    words = Sentence(text)
    labels = [one.label for one in take_dates(words, today)]
    return " · ".join(filter(None, [words.rest(), *labels]))


@pytest.mark.parametrize(("text", "days"), SAID)
def test_a_date_is_taken_whole_and_is_also_a_value(text, days):
    assert understood(text) == days
    assert date_filter((read_date_value(fold(text), SATURDAY),)).label == days


@pytest.mark.parametrize(("text", "shown"), SENTENCES.items())
def test_the_words_around_a_date_stay(text, shown):
    assert understood(text) == shown


@pytest.mark.parametrize("text", NO_DATES)
def test_a_word_that_looks_like_a_date_stays(text):
    assert understood(text) == text


@pytest.mark.parametrize(
    ("value", "days"),
    [
        ("mars", "03-01..03-31 of any year"),
        ("sommer", "06-01..08-31 of any year"),
        ("mars 2019..juin 2019", "2019-03-01..2019-06-30"),
        ("'15..'18", "2015-01-01..2018-12-31"),
    ],
)
def test_a_value_needs_no_preposition(value, days):
    assert date_filter((read_date_value(value, SATURDAY),)).label == days


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("on this day", "02-29 of any year"),
        ("a year ago today", "2027-02-28"),
        ("today 4 years ago", "2024-02-29"),
        ("on this day in 2019", "2019-02-28"),
    ],
)
def test_the_29th_of_february_falls_back_to_the_28th(text, days):
    assert understood(text, date(2028, 2, 29)) == days


@pytest.mark.parametrize(
    ("text", "message"),
    [("le 30 février 2019", "does not exist"), ("von 2020 bis 2019", "end before they start")],
)
def test_an_impossible_date_is_refused(text, message):
    with pytest.raises(QueryError, match=message):
        understood(text)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("width", ["wide", "abbreviated"])
@pytest.mark.parametrize("context", ["format", "stand-alone"])
def test_the_months_agree_with_babel(language, width, context):
    for number, name in get_month_names(width, context, language).items():
        assert understood(f"4 {name} 2019") == f"2019-{number:02}-04"


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_weekdays_agree_with_babel(language):
    for number, name in get_day_names("wide", locale="en").items():
        assert get_day_names("wide", locale=language)[number] in LANGUAGES[language][name.lower()].split(", ")


PIECES = sorted({word for text in [*dict(SAID), *SENTENCES, *NO_DATES] for word in text.split()})
PIECES += [*"'‘’.,-\0²٣½…⒈", "..", "0", "00", "999", "0000", "9999", "mid-", "29", "février"]


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " ", " "])).map("".join)).map("".join),
    st.sampled_from([SATURDAY, date(2028, 2, 29)]),
)
def test_no_mix_of_date_words_crashes(text, today):
    with suppress(QueryError):
        understood(text, today)
    with suppress(QueryError):
        read_date_value(text, today)
