"""The German, French and Spanish words for dates, each with the English that stands in for it.

A row gives an English word, then the phrases that mean it, with commas between. Accents, capitals and hyphens do not
count. The English need not be in the right order, since `foreign_dates.REWRITES` mends that.
"""

from photosearch.query.sentence import word_set

# In each row of months, the full names stand before the semicolon and the abbreviations after it.
_GERMAN = {
    "january": "Januar, Jänner, Jaenner; Jan", "february": "Februar, Feber; Feb, Febr",
    "march": "März, Maerz; Mär, Mrz", "april": "April; Apr", "may": "Mai", "june": "Juni; Jun", "july": "Juli; Jul",
    "august": "August; Aug", "september": "September; Sep, Sept", "october": "Oktober; Okt",
    "november": "November; Nov", "december": "Dezember; Dez",
    "spring": "Frühling, Fruehling, Frühlings, Frühjahr, Fruehjahr", "summer": "Sommer, Sommers",
    "autumn": "Herbst, Herbstes", "winter": "Winter, Winters",
    "monday": "Montag", "tuesday": "Dienstag", "wednesday": "Mittwoch", "thursday": "Donnerstag", "friday": "Freitag",
    "saturday": "Samstag, Sonnabend", "sunday": "Sonntag",
    "christmas": "Weihnachten", "christmas_eve": "Heiligabend, Heiligen Abend, Heiliger Abend, Heilig Abend",
    "new_years_eve": "Silvester, Silvesterabend, Silvesternacht", "new_years_day": "Neujahr, Neujahrstag",
    "easter": "Ostern", "easter_sunday": "Ostersonntag", "valentines_day": "Valentinstag", "halloween": "Halloween",
    "on halloween": "an Halloween",
    "day": "Tag", "days": "Tage, Tagen", "week": "Woche", "weeks": "Wochen", "weekend": "Wochenende",
    "month": "Monat, Monats", "months": "Monate, Monaten", "year": "Jahr, Jahres, Jahrs", "years": "Jahre, Jahren",
    "today": "heute", "yesterday": "gestern", "2 days ago": "vorgestern", "now": "jetzt",
    "morning": "Morgen, früh, Vormittag", "afternoon": "Mittag, Nachmittag", "evening": "Abend",
    "last night": "letzte Nacht, gestern Nacht, heute Nacht", "on this day": "an diesem Tag",
    "last year": "Vorjahr, Vorjahres", "2 years ago": "vorletztes Jahr, vorletzten Jahr, vorletzten Jahres",
    "2 weeks ago": "vorletzte Woche, vorletzter Woche, vorletzten Woche", "2 months ago": "vorletzten Monat",
    "last": "letzte, letzten, letzter, letztes, letztem, vorige, vorigen, voriger, voriges, vorigem, vergangene, "
    "vergangenen, vergangener, vergangenes, vergangenem",
    "this": "diese, diesen, dieser, dieses, diesem", "ago_or_before": "vor",
    "early": "Anfang, Beginn, Jahresanfang", "mid": "Mitte", "late": "Ende, Jahresende",
    "early summer": "Frühsommer", "late summer": "Spätsommer", "late autumn": "Spätherbst",
    "first_half_of": "erste Hälfte, ersten Hälfte, erstes Halbjahr, ersten Halbjahr",
    "second_half_of": "zweite Hälfte, zweiten Hälfte, zweites Halbjahr, zweiten Halbjahr",
    "in": "im, in", "on": "am, an, zu, zum", "from": "von, vom, aus", "of": "des", "during": "während, waehrend",
    "around": "um, gegen", "after": "nach", "since": "seit", "starting": "ab", "until": "bis, bis zum, bis zu, bis zur",
    "between": "zwischen", "and": "und", "or": "oder", "the": "der, die, das, dem, den",
    "a": "einem, einer", "1": "ersten, erster", "2": "zwei, zweiten", "3": "drei, dritten", "4": "vier",
    "5": "fünf, fuenf", "6": "sechs", "7": "sieben", "8": "acht", "9": "neun", "10": "zehn", "11": "elf",
    "12": "zwölf, zwoelf", "14": "vierzehn", "15": "fünfzehn", "20": "zwanzig", "30": "dreißig",
}  # fmt: skip
_FRENCH = {
    "january": "janvier; janv, jan", "february": "février; févr, fév", "march": "mars", "april": "avril; avr",
    "may": "mai", "june": "juin", "july": "juillet; juil, juill", "august": "août", "september": "septembre; sept, sep",
    "october": "octobre; oct", "november": "novembre; nov", "december": "décembre; déc",
    "spring": "printemps", "summer": "été", "autumn": "automne", "winter": "hiver",
    "monday": "lundi", "tuesday": "mardi", "wednesday": "mercredi", "thursday": "jeudi", "friday": "vendredi",
    "saturday": "samedi", "sunday": "dimanche",
    "christmas": "Noël", "christmas_eve": "réveillon de Noël, veille de Noël", "christmas_day": "jour de Noël",
    "new_years_eve": "Saint-Sylvestre, St-Sylvestre, réveillon, réveillon du nouvel an, réveillon du jour de l'an, "
    "réveillon de la Saint-Sylvestre",
    "new_year": "nouvel an", "new_years_day": "jour de l'an", "easter": "Pâques", "easter_sunday": "dimanche de Pâques",
    "valentines_day": "Saint-Valentin, St-Valentin", "halloween": "Halloween", "at halloween": "à Halloween",
    "day": "jour", "days": "jours", "week": "semaine, semaine-ci", "weeks": "semaines",
    "weekend": "week-end, weekend",
    "month": "mois, mois-ci", "year": "an, année, année-ci", "years": "ans, années",
    "today": "aujourd'hui, aujourd hui, aujourdhui, jour pour jour", "yesterday": "hier", "2 days ago": "avant-hier",
    "now": "maintenant", "morning": "matin", "afternoon": "après-midi", "evening": "soir",
    "last night": "la nuit dernière, cette nuit", "on this day": "en ce jour",
    "previous": "dernier, dernière, derniers, dernières, passé, passée", "previous months": "derniers mois",
    "this": "ce, cet, cette, ces", "ago": "il y a",
    "early": "début", "mid": "mi, milieu", "late": "fin",
    "first_half_of": "première moitié, premier semestre",
    "second_half_of": "seconde moitié, deuxième moitié, second semestre, deuxième semestre",
    "in": "en, dans", "to": "à, au", "of": "de, du, des, d'", "from": "datant de, datant du, datant d'",
    "during": "pendant, durant, lors de, lors du, au cours de, au cours du, au cours des", "around": "vers",
    "before": "avant", "after": "après", "since": "depuis", "starting": "à partir",
    "until": "jusqu'à, jusqu'au, jusqu'en, jusqu à, jusqu au, jusqu en, jusque, jusqua, jusquen",
    "between": "entre", "and": "et", "or": "ou", "the": "le, la, les, l', l",
    "a": "un, une", "1": "premier", "2": "deux", "3": "trois", "4": "quatre", "5": "cinq", "6": "six",
    "7 years": "sept ans", "7 months": "sept mois", "7 weeks": "sept semaines", "7 days": "sept jours", "8": "huit",
    "9": "neuf", "10": "dix", "11": "onze", "12": "douze", "14": "quatorze", "15": "quinze", "20": "vingt",
    "30": "trente",
}  # fmt: skip
_SPANISH = {
    "january": "enero; ene", "february": "febrero; feb", "march": "marzo; mar", "april": "abril; abr",
    "may": "mayo; may", "june": "junio; jun", "july": "julio; jul", "august": "agosto; ago",
    "september": "septiembre, setiembre; sept, sep", "october": "octubre; oct", "november": "noviembre; nov",
    "december": "diciembre; dic",
    "spring": "primavera", "summer": "verano", "autumn": "otoño", "winter": "invierno",
    "monday": "lunes", "tuesday": "martes", "wednesday": "miércoles", "thursday": "jueves", "friday": "viernes",
    "saturday": "sábado", "sunday": "domingo",
    "christmas": "Navidad, Navidades", "christmas_eve": "Nochebuena, Noche Buena", "christmas_day": "día de Navidad",
    "new_years_eve": "Nochevieja, Noche Vieja, fin de año", "new_year": "Año Nuevo",
    "new_years_day": "día de Año Nuevo", "easter": "Pascua, Pascuas", "easter_sunday": "domingo de Pascua",
    "holy_week": "Semana Santa", "valentines_day": "San Valentín, día de San Valentín", "halloween": "Halloween",
    "day": "día", "days": "días", "week": "semana", "weeks": "semanas", "weekend": "fin de semana, finde",
    "month": "mes", "months": "meses", "year": "año", "years": "años",
    "today": "hoy, hoy por la mañana, hoy por la tarde", "2 days ago": "anteayer, antier, antes de ayer",
    "yesterday": "ayer, ayer por la mañana, ayer por la tarde", "now": "ahora",
    "morning": "mañana", "afternoon": "tarde", "tonight": "esta noche", "last night": "anoche, ayer por la noche",
    "on this day": "un día como hoy, tal día como hoy, en este día", "2 years ago": "año antepasado",
    "previous": "pasado, pasada, pasados, pasadas", "past": "último, última, últimos, últimas",
    "this": "este, esta, estos, estas", "ago": "hace",
    "early": "principio, principios, comienzo, comienzos, inicio, inicios, primeros de", "mid": "mediados, mitad",
    "late": "finales de, finales del, final de, final del, fines de, fines del, fin de, fin del",
    "first_half_of": "primera mitad, primer semestre", "second_half_of": "segunda mitad, segundo semestre",
    "in": "en", "to": "a, al", "of": "de, del", "during": "durante", "around": "hacia, alrededor de, alrededor del",
    "before": "antes", "after": "después", "since": "desde", "starting": "a partir", "until": "hasta",
    "onwards": "en adelante", "between": "entre", "and": "y", "or": "o", "the": "el, la, los, las",
    "a": "un, una", "1": "uno, primero", "2": "dos", "3": "tres", "4": "cuatro", "5": "cinco", "6": "seis",
    "7": "siete", "8": "ocho", "9": "nueve", "10": "diez", "11": "once", "12": "doce", "14": "catorce", "15": "quince",
    "20": "veinte", "30": "treinta",
}  # fmt: skip
LANGUAGES = {"de": _GERMAN, "fr": _FRENCH, "es": _SPANISH}

# The words below are written as `user_text.fold` gives them.

# Phrases that hold a date's word but name something else.
NOT_DATES = (
    "chiang mai", "bruno mars", "planet mars", "planete mars", "on mars", "sur mars", "county mayo", "cinco de mayo",
    "plaza de mayo", "avenida de mayo", "pasta primavera", "el mar", "del mar", "al mar", "hoy en dia", "hoy dia",
    "pere noel", "papa noel", "sapin de noel", "arbre de noel", "marche de noel", "marches de noel", "arbol de navidad",
    "mercado de navidad", "mercadillo de navidad", "luces de navidad", "ile de paques", "oeufs de paques",
    "œufs de paques", "isla de pascua", "huevos de pascua", "long ago", "while ago", "time ago", "ages ago",
    "years ago", "shark fin", "dolphin fin", "whale fin", "tail fin", "dorsal fin", "his debut", "her debut",
    "my debut", "their debut", "stage debut",
)  # fmt: skip
MONTHS_THAT_ARE_NAMES = word_set("mai mars mayo juni juli julio abril avril")
NEGATIONS = word_set("nicht ausser pas sauf no excepto salvo menos")
PHOTOS = word_set("foto fotos bild bilder aufnahmen photo photos image images imagen imagenes video videos")
WITH = word_set("with mit avec con")
# After one of these, a period is part of the description: `un été passé à la mer`, `sein letzter Sommer`.
BEFORE_A_NOUN = word_set(
    "ein eine einen einem einer sein seine seinen seinem seiner ihr ihre ihren ihrem ihrer mein meine meinen meinem "
    "meiner unser unsere unseren unserem unserer un une son sa ses leur mon ma notre ont avait "
    "una su mi nuestro nuestra"
)
# Small words, which start a new phrase and also show the language of a sentence.
GERMAN_JOINTS = word_set(
    "der die das dem den ein eine einen einem einer am an im auf aus bei beim mit ohne nach von vom vor zu zum zur "
    "uber unter neben hinter und oder aber ist sind war gibt es wir ich nicht gemacht aufgenommen"
)
FRENCH_JOINTS = word_set(
    "le la les l' un une de du des d' a au aux en dans sur sous avec sans chez pres pour par devant pendant et ou mais "
    "mon ma mes notre nos pris prise prises"
)
SPANISH_JOINTS = word_set("el la los las un una de del a al en con sin por para sobre cerca junto y o pero tomadas")
