"""Fits the numbers in photosearch/relevance/parameters.py, writes that file, and reports figures out of fold.

    python benchmarks/fit.py DATA

DATA holds `coco/`, `flickr/`, `imagenet/` and `individuals/`. The subjects are dealt into four folds. Each fold is
judged with numbers that were fitted on the other three, and the file gets those that were fitted on all four. The
vectors are in fp32, so that every CPU gives the same file; making them takes a quarter of an hour, once.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path

import fit_measures as measures
import numpy as np
from fit_data import FOLDS, Data, Questions
from fit_measures import Judge, f1, precision, recall, tally
from reference_vectors import Reference
from sklearn.linear_model import LogisticRegression

from photosearch.relevance import parameters
from photosearch.relevance.calibration import over_bar
from photosearch.relevance.cutoff import Hits, gate_margin, match_threshold
from photosearch.relevance.examples import Lesson
from photosearch.relevance.parameters import Parameters
from photosearch.relevance.vocabulary import default_vocabulary, is_common

# These numbers are picked from a few values each, one after the other. All start at their middle value.
CHOICES = {
    "softness": (1, 2, 4),
    "projection_ridge": (0.003, 0.03, 0.3),
    "sharpness": (20, 30, 45),
    "familiar": (0.5, 0.6, 0.7),
    "familiar_per_word": (0.05, 0.15, 0.25),
    "order_bar": (0, 0.25, 0.5),
    "whitening_ridge": (1, 4, 16),
    "correction": (8, 16, 32),
}
# Thresholds are put where the figures come closest to these aims.
TAG_PRECISION, TAG_RECALL, SUBJECT_F1, SUBJECT_RECALL, ABSENT_SILENT = 0.92, 0.6, 0.78, 0.8, 0.94
STEPS = np.arange(-12, 12, 0.05).round(2)


class Rows:
    """The rows of a logistic regression. The first column is evidence, and the others shift its threshold."""

    def __init__(self, *names: str) -> None:
        self.names, self._parts = names, []

    @property
    def table(self) -> np.ndarray:
        """For each row: the answer, the fold, the weight, and the columns."""
        return np.vstack(self._parts)

    def add(self, columns: Sequence, answers, folds, weight=1.0, where=True) -> None:
        """All arguments are broadcast against each other."""
        *arrays, where = np.broadcast_arrays(answers, folds, weight, *columns, where)
        self._parts.append(np.column_stack([array[where] for array in arrays]))

    def fit(self, folds: Sequence[int], without: str = "") -> tuple[np.ndarray, Callable[[Sequence[int]], float]]:
        """The weights of the columns and of a constant, and a function that gives their loss on some folds."""
        table = self.table
        answers, of_fold, weights = table[:, :3].T
        columns, some = table[:, 3:] * [name != without for name in self.names], np.isin(of_fold, folds)
        model = LogisticRegression(C=1e4, solver="newton-cholesky", tol=1e-8).fit(
            columns[some], answers[some], weights[some]
        )
        losses = weights * np.logaddexp(0, (1 - 2 * answers) * model.decision_function(columns))
        return np.r_[model.coef_[0], model.intercept_], lambda others: losses[np.isin(of_fold, others)].sum()

    def thresholds(self, folds: Sequence[int], constant: str = "") -> dict[str, float]:
        """What each column adds to the evidence at which the odds are even."""
        weights, _ = self.fit(folds)
        pairs = zip([*self.names[1:], constant], -weights[1:] / weights[0], strict=True)
        return {name: value for name, value in pairs if name}

    def loss_out_of_fold(self, without: str = "") -> float:
        return sum(self.fit(others(fold), without)[1]([fold]) for fold in range(FOLDS))


def others(fold: int) -> list[int]:
    return [other for other in range(FOLDS) if other != fold]


def column(things: Sequence, name: str) -> np.ndarray:
    return np.array([[getattr(thing, name)] for thing in things])


def lesson_rows(judge: Judge, data: Data) -> Rows:
    rows, photos = Rows("logits", "taught_likeness", "taught_tightness"), data.taught_library
    bars = judge.matrix(photos).background
    for each, weight in [*((x, 4) for x in data.individuals), *((x, 1) for x in data.kinds)]:
        lesson = Lesson(judge, photos[each.examples], photos)
        logits = over_bar(photos @ lesson.description, bars, judge.scale)
        columns = logits, (photos - lesson.likeness.centre) @ lesson.direction, lesson.tightness
        rows.add(columns, each.right, each.fold, weight, each.right | each.wrong)
    return rows


_LESSONS: dict[tuple[float, float], Rows] = {}  # they are slow to make, and the same for every fold


class Fit:
    """Fits one group of numbers after the other, on some folds. `regressions` keeps the rows that it used."""

    def __init__(self, data: Data, reference: Reference, folds: Sequence[int]) -> None:
        self.data, self.folds, self.regressions = data, folds, {}
        start = {field.name: 0.0 for field in fields(Parameters)} | {name: some[1] for name, some in CHOICES.items()}
        self.judge = Judge(reference, Parameters(**start))
        # English subjects weigh as much as the three other languages. The rest keep the fit from suiting COCO alone.
        self.english = data.subjects("en")
        self.labelled = [(self.english, 3), *((data.subjects(language), 1) for language in ("de", "fr", "zh"))]
        self.labelled += [(data.scenes, 0.5), (data.species, 0.2), (data.coloured, 0.2)]
        self.set(gate=STEPS[0])  # open, until it is fitted
        for name in ("softness", "projection_ridge", "sharpness", "familiar", "familiar_per_word"):
            self.choose(name, self.search_loss)
        for step in (
            self.need,
            self.rarity,
            self.match,
            self.gate,
            self.match,
            self.order,
            self.exclusion,
            self.teaching,
        ):
            step()

    def set(self, **values: float) -> None:
        rounded = {
            name: float(f"{value:.2g}" if abs(value) < 1 else f"{value:.1f}") + 0 for name, value in values.items()
        }
        self.judge = Judge(self.judge.reference, replace(self.judge.parameters, **rounded))

    def choose(self, name: str, loss: Callable[[], float]) -> None:
        def loss_with(value: float) -> float:
            self.set(**{name: value})
            return loss()

        self.set(**{name: min(CHOICES[name], key=loss_with)})

    def regress(self, rows: Rows, constant: str = "") -> None:
        self.regressions[rows.names] = rows
        self.set(**rows.thresholds(self.folds, constant))

    def closest(self, margins: np.ndarray, questions: Questions, *aims: tuple[Callable, float]) -> float:
        """The threshold at which the worst figure is closest to its aim."""
        some = np.isin(questions.folds, self.folds)
        counts = [tally(margins[some] > step, questions.right[some], questions.wrong[some]) for step in STEPS]
        return STEPS[np.argmax([min(figure(each) / aim for figure, aim in aims) for each in counts])]

    def need_rows(self) -> Rows:
        rows = Rows("logits", "tag_generic", "need_backdrop")
        for questions, weight in self.labelled:
            phrases, logits = self.judge.logits(questions)
            columns = logits, column(phrases, "generic"), column(phrases, "backdrop")
            rows.add(columns, questions.right, questions.folds[:, None], weight, questions.in_doubt(logits))
        return rows

    def search_loss(self) -> float:
        """Fits the numbers that depend on the present choices, and sees how well searches then do."""
        for step in (self.need, self.match, self.gate, self.match):
            step()
        total = 0.0
        for questions, weight in self.labelled:
            some = np.isin(questions.folds, self.folds)
            total -= weight * f1(tally(self.margins(questions)[some] > 0, questions.right[some], questions.wrong[some]))
        return total

    def need(self) -> None:
        self.regress(self.need_rows())
        self.set(need=0)  # each search for a threshold starts from nothing, so that earlier tries leave no trace
        margins = self.judge.tag_margins(self.english)
        self.set(need=self.closest(margins, self.english, (precision, TAG_PRECISION), (recall, TAG_RECALL)))

    def rarity(self) -> None:
        """A label's prior odds are how often it passes."""
        phrases, photos = self.judge.label_phrases(labels := default_vocabulary()), self.data.absent.photos
        passing = np.array([(self.judge.evidence(self.judge.matrix(photos), each) > 0).mean() for each in phrases])
        common = np.array([*map(is_common, labels)])
        self.set(rare_label=np.log(passing[common].mean() / passing[~common].mean()))

    def hits(self, questions: Questions):
        phrases, evidence = self.judge.evidences(questions)
        return phrases, evidence, [Hits.among(each, self.judge.parameters) for each in evidence]

    def gate(self) -> None:
        def columns(phrases: Sequence, hits: Sequence[Hits]) -> tuple:
            bare = replace(self.judge.parameters, gate=0, gate_per_word=0, gate_distinct=0)
            presence = [[gate_margin(*pair, bare)] for pair in zip(hits, phrases, strict=True)]
            return np.array(presence), column(phrases, "extra_words"), column(phrases, "distinct")

        data, rows = self.data, Rows("presence", "gate_per_word", "gate_distinct")
        present = [
            *((questions, min(weight, 1)) for questions, weight in self.labelled),
            *((x, 0.2) for x in data.captions),
        ]
        for questions, weight in [*present, (data.absent, 2), (data.gibberish, 2), (data.absent_from("flickr"), 1)]:
            phrases, _, hits = self.hits(questions)
            rows.add(
                columns(phrases, hits), questions.right.any(axis=1, keepdims=True), questions.folds[:, None], weight
            )
        # Descriptions of photos that are not there.
        phrases, _, hits = self.hits(replace(data.captions[0], photos=data.photos["imagenet"]))
        rows.add(columns(phrases, hits), False, data.captions[0].folds[:, None], 0.2)
        self.regress(rows)
        self.set(gate=0)
        phrases, _, hits = self.hits(data.absent)
        margins = np.array([gate_margin(*pair, self.judge.parameters) for pair in zip(hits, phrases, strict=True)])
        self.set(gate=np.quantile(margins[np.isin(data.absent.folds, self.folds)], ABSENT_SILENT))

    def margins(self, questions: Questions) -> np.ndarray:
        phrases, evidence, hits = self.hits(questions)
        pairs, fitted = [*zip(hits, phrases, strict=True)], self.judge.parameters
        return evidence - [[match_threshold(*x, fitted) if gate_margin(*x, fitted) > 0 else np.inf] for x in pairs]

    def match(self) -> None:
        rows = Rows("evidence", "match_level", "flatness", "match_generic")
        for questions, weight in self.labelled:
            phrases, evidence, hits = self.hits(questions)
            where = questions.in_doubt(evidence)
            columns = evidence, column(hits, "level"), -column(hits, "spread"), column(phrases, "generic")
            rows.add(
                columns, questions.right, questions.folds[:, None], weight, where & np.isfinite(self.margins(questions))
            )
        self.regress(rows)
        spreads = column(self.hits(self.english)[2], "spread")
        self.set(match=0, usual_spread=np.median(spreads[np.isin(self.english.folds, self.folds)]))
        for _ in range(3):  # a threshold has limits, and so does not move evenly with this number
            shift = self.closest(self.margins(self.english), self.english, (f1, SUBJECT_F1), (recall, SUBJECT_RECALL))
            self.set(match=self.judge.parameters.match + shift)

    def order(self) -> None:
        def loss() -> float:
            sets = [self.english], [self.data.species], self.data.captions
            counts = (sum((measures.searched(self.judge, x, self.folds) for x in some), Counter()) for some in sets)
            return -sum(each["ap ours"] / each["asked"] for each in counts)

        self.choose("order_bar", loss)

    def exclusion(self) -> None:
        judge, rows = self.judge, Rows("evidence", "exclusion_leak")
        matrix, fold_of = (
            judge.matrix(self.english.photos),
            dict(zip(self.english.texts, self.english.folds, strict=True)),
        )
        pairs = [(a, b) for a, b, _ in measures.exclusions(judge, self.data, range(FOLDS))]
        # Those go together in photos. These are merely alike, as in `dog -cat`.
        vectors = dict(zip(fold_of, (phrase.detector for phrase in judge.phrases([*fold_of])), strict=True))
        pairs += [
            (a, b) for a in fold_of for b in sorted(fold_of, key=lambda b: -judge.kinship(vectors[a], vectors[b]))[1:3]
        ]
        for a, b in pairs:
            wanted, unwanted = judge.phrases([a, b])
            own = np.maximum(judge.evidence(matrix, wanted) + judge.parameters.need, 0)
            logits = judge.evidence(matrix, unwanted) + unwanted.need - judge.parameters.tag_generic * unwanted.generic
            columns = logits, own * judge.confusion(wanted.detector, unwanted.detector)
            is_there, is_match = self.data.boxes[b] > 0, judge.search(self.english.photos, a).good
            rows.add(columns, is_there, fold_of[a], where=is_match)
        self.regress(rows, constant="exclusion")

    def _lessons(self) -> Rows:
        key = self.judge.parameters.softness, self.judge.parameters.whitening_ridge
        if key not in _LESSONS:
            _LESSONS[key] = lesson_rows(self.judge, self.data)
        return _LESSONS[key]

    def teaching(self) -> None:
        self.choose("whitening_ridge", lambda: self._lessons().fit(self.folds)[1](self.folds))
        self.regress(rows := self._lessons(), constant="taught")
        table = rows.table[np.isin(rows.table[:, 1], self.folds)]
        fitted, is_right = self.judge.parameters, table[:, 0] > 0
        margins = table[:, 3:] @ [1, -fitted.taught_likeness, -fitted.taught_tightness]
        # F1 is too flat for its peak to be a steady threshold. In theory the peak is where the chance is half that F1.
        chance = max(f1(tally(margins > step, is_right, ~is_right)) for step in STEPS) / 2
        self.set(taught=fitted.taught + np.log(chance / (1 - chance)) / rows.fit(self.folds)[0][0])
        self.choose("correction", lambda: -f1(measures.corrected(self.judge, self.data, self.folds, 3)["after"]))


def measure(judge: Judge, data: Data, fold: int) -> dict[str, Counter[str]]:
    sets = {language: data.subjects(language) for language in ("en", "de", "fr", "zh")}
    sets |= {"scenes": data.scenes, "coloured": data.coloured, "species": data.species}
    counts = {
        name: measures.searched(judge, each, [fold])
        for name, each in (sets | {"absent": data.absent, "gibberish": data.gibberish}).items()
    }
    counts |= {f"tag {name}": measures.defined(judge, each, [fold]) for name, each in sets.items()}
    counts["captions"] = sum((measures.searched(judge, each, [fold]) for each in data.captions), Counter())
    counts |= {name: measures.taught(judge, data, getattr(data, name), [fold]) for name in ("individuals", "kinds")}
    return counts | measures.corrected(judge, data, [fold]) | {"excluded": measures.excluded(judge, data, [fold])}


def report(counts: dict[str, Counter[str]]) -> None:
    print("| out of fold | precision | recall | F1 |\n| --- | ---: | ---: | ---: |")
    names = {"en": "COCO's classes", "de": "in German", "fr": "in French", "zh": "in Chinese"}
    names |= {"scenes": "Flickr's subjects", "coloured": "a colour and a thing", "species": "ImageNet's names"}
    rows = {name: f"search: {title}" for name, title in names.items()}
    rows |= {f"tag {name}": f"defined tags: {title}" for name, title in names.items()}
    rows |= {"individuals": "taught: one individual, from 3", "kinds": "taught: a kind, from 5"}
    rows |= {"all after": "after five corrections", "before": "the other half, before them", "after": "and after them"}
    for name, title in rows.items():
        print(f"| {title} | {precision(counts[name]):.3f} | {recall(counts[name]):.3f} | {f1(counts[name]):.3f} |")
    print("\n| order | ours | the bare cosine |\n| --- | ---: | ---: |")
    for name, figure, title in (
        ("en", "ap", "COCO's classes, mean average precision"),
        ("scenes", "ap", "Flickr's subjects, the same"),
        ("coloured", "ap", "a colour and a thing, the same"),
        ("species", "first", "ImageNet's names, top-1"),
        ("captions", "first", "captions, pooled R@1"),
    ):
        each = counts[name]
        print(
            f"| {title} | {each[f'{figure} ours'] / each['asked']:.3f} | {each[f'{figure} bare'] / each['asked']:.3f} |"
        )
    absent, captions, without = counts["absent"], counts["captions"], counts["excluded"]
    print(f"\nAbsent subjects with no match: {absent['silent'] / absent['asked']:.3f} of {absent['asked']}")
    print(
        f"Captions' photos in the top 10 that are kept: {captions['kept'] / captions['top']:.3f} of {captions['top']}"
    )
    print(f"Gibberish with no match: {counts['gibberish']['silent']} of {counts['gibberish']['asked']}")
    for part in "AB":
        shares = (f"{without[f'{part} {when}'] / without[when]:.2f}" for when in ("before", "after"))
        print(f"`A without B`: the share of {part} in the top 10 goes from {' to '.join(shares)}")


def write(fitted: Parameters) -> None:
    path = Path(parameters.__file__)
    text = path.read_text(encoding="utf-8")
    for name, value in asdict(fitted).items():
        text = re.sub(rf"^(    {name}: float = )\S+", rf"\g<1>{value}", text, flags=re.MULTILINE)
    path.write_text(text, encoding="utf-8")


def main(folder: str) -> None:
    reference = Reference()
    data, counts = Data(Path(folder), reference), defaultdict(Counter)
    whole = Fit(data, reference, range(FOLDS))
    write(whole.judge.parameters)
    for fold in range(FOLDS):
        for name, counted in measure(Fit(data, reference, others(fold)).judge, data, fold).items():
            counts[name].update(counted)
    report(counts)
    print("\n| term | the loss out of fold grows without it by |\n| --- | ---: |")
    for rows in whole.regressions.values():
        for name in (name for name in rows.names if name in asdict(whole.judge.parameters)):
            print(f"| {name} | {rows.loss_out_of_fold(name) / rows.loss_out_of_fold() - 1:.1%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
