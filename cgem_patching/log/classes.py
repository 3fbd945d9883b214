"""Which words are classes, which stand for "no label", and how each is spelled."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..errors import UserError, listed
from ..shorthands import Array
from ..sources.cells import GAPS, canonical, distinct, text_of
from ..sources.sheet import Dialect, Piece

MAX_CLASSES = 1000
_PENDING = GAPS | {"pending", "unknown", "unlabeled", "unlabelled", "tbd", "todo", "missing", "nil", "nat", "\\n"}
_CODES = {"-1", "-9", "-99", "-999", "-9999", "999", "9999"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?%?", re.IGNORECASE)
_FAILURE = re.compile(
    r"(?i)(not|n't|un|fail\w*) ?(be |to )?pars|pars\w* ?(error|fail)|abstain|abstention|^refus|^timeout"
)
_STRAY_SHARE = 0.01  # of a typical class's rows: a real class that is so rare, and never seen, moves no overall metric
TWO_VALUED = (("0", "1"), ("false", "true"), ("no", "yes"))
TRUTH = {word: value for pair in TWO_VALUED for value, word in enumerate(pair)}


def class_name(value: Any) -> str:
    return canonical(text_of(value).strip())


@dataclass
class Classes:
    """The classes that a model knows, each under its `canonical` spelling. An empty text is no label."""

    __stored__ = "classes", "known case no_label declared -strays"

    known: list[str] = field(default_factory=list)
    case: str | None = None
    no_label: list[str] = field(default_factory=list)
    declared: list[str] = field(default_factory=list)  # by the user, so never doubted
    strays: frozenset[str] = frozenset()  # the known words that are no class, but answers such as "could not parse"

    def told(self, dialect: Dialect | None) -> Self:
        """A copy that has what the user says. Reading adds to ``known``, so each file is read with a copy."""
        dialect = dialect or Dialect()
        if dialect.label_case not in (None, "keep", "fold"):
            raise UserError(f"label_case must be 'keep' or 'fold', not {dialect.label_case!r}.")
        markers, declared = (
            list(map(class_name, [words] if isinstance(words, str) else words))
            for words in (dialect.no_label, dialect.classes)
        )
        if both := set(markers) & set(declared):
            raise UserError(f"{listed(both)} is given with both --no-label and --class; choose one.")
        return type(self)(
            [label for label in self.known if label not in markers],
            dialect.label_case or self.case,
            sorted({*self.no_label, *markers} - set(declared)),
            sorted({*self.declared, *declared} - set(markers)),
        )

    def class_of(self, text: str, name: str) -> str:
        """The known class that a cell means, or else its own spelling."""
        label = canonical(text)
        if label in self.no_label:
            return ""
        if not label or label in self.known:
            return label
        if same := [known for known in self.known if normalize("NFKC", known) == normalize("NFKC", label)]:
            return same[0]
        twin = next((known for known in self.known if known.casefold() == label.casefold()), None)
        if twin and self.case is None:
            raise UserError(
                f"Is {label!r} in column {name!r} the class {twin!r}? "
                "Say so with --label-case fold, or deny it with --label-case keep."
            )
        return twin if twin and self.case == "fold" else label

    def matched(self, labels: list[str]) -> list[str]:
        """True and False, yes and no, and 1 and 0 are the same two classes, if those are all that there are."""
        known = {TRUTH.get(label.casefold()): label for label in self.known}
        found = {label.casefold() for label in labels if label and label not in self.declared}
        if set(known) != {0, 1} or len(self.known) != 2 or not any(found <= set(pair) for pair in TWO_VALUED):
            return labels
        return [known[TRUTH[label.casefold()]] if label.casefold() in found else label for label in labels]

    def coded(self, piece: Piece, name: str, learn: bool = True) -> tuple[Array, list[str], list[str]]:
        """Each cell's position in two lists: of classes, and of their spellings in the column."""
        codes, cells = distinct(piece[name])
        if len(cells) > 3 * MAX_CLASSES or len(set(map(canonical, cells))) > MAX_CLASSES:
            hint = " If they are scores, name the column with --score." * all(map(_NUMBER.fullmatch, cells[:9]))
            raise UserError(
                f"Column {name!r} has {len(cells):,} different values; classes may be {MAX_CLASSES:,}.{hint}"
            )
        labels = []
        for cell in self.matched(["" if canonical(cell) in self.no_label else canonical(cell) for cell in cells]):
            labels.append(label := self.class_of(cell, name))
            if learn and label and label not in self.known:
                self.known.append(label)
        return codes, labels, cells

    def named(self, label: Any, where: str) -> str:
        """The class that the user means by a word in an argument."""
        return self.class_of(self.matched([class_name(label)])[0], where)

    def read(self, piece: Piece, name: str) -> Array:
        """A column's classes, which become known."""
        codes, labels, _ = self.coded(piece, name)
        for label in self.known:
            if (bare := label.rstrip(".,;:")) != label and bare in self.known and {label, bare} & set(labels):
                piece.sheet.findings.add("similar_classes", label=label, other=bare)
        return np.array(labels, object)[codes]

    def labels(self, piece: Piece, target: str, partly: bool = False) -> Array:
        """True labels, where no prediction stands beside them. ``partly`` says that many are expected to be pending."""
        before, y = set(self.known), self.read(piece, target)
        by_class = np.sum(y[1:] != y[:-1]) < len(set(y)) and not partly  # then some class has to fill the end
        for label in (label for label in self._doubted(before) if label in _CODES):
            others, rows = [other for other in self.known if other != label], y == label
            if len(others) > 1 and not any(other.startswith("-") for other in others):
                instead_of_gaps = partly and rows.mean() > 0.5 and "" not in set(y)
                if instead_of_gaps or (not by_class and np.mean(rows[1:] != rows[:-1]) < 0.1 and _fills_the_end(rows)):
                    raise _marker(piece, target, rows, "looks like the mark of an unlabeled row")
                piece.sheet.findings.count("doubtful_class", rows.sum(), label=label)
        for label in (label for label in self._doubted(before) if label.casefold() in _PENDING):
            if self._among_numbers(label, set(self.known)):
                raise _marker(piece, target, y == label, "stands among numbers")
            if not by_class and _fills_the_end(y == label):
                raise _marker(piece, target, y == label, "fills the last rows")
        return y

    def pair(self, piece: Piece, target: str, prediction: str, rivals: Iterable[str] = ()) -> tuple[Array, Array]:
        """A log's true labels and predictions, held to each other and to the classes known so far."""
        before, answers = set(self.known), self.read(piece, prediction)
        given = {*before, *answers, *(label for name in rivals for label in set(self.read(piece, name)))} - {""}
        y = self.read(piece, target)
        refuse_scores(prediction, set(answers) - {""}, {*before, *y})
        for label in self._doubted(before):
            if label in given and label.casefold() in _PENDING and self._among_numbers(label, given):
                raise _marker(piece, prediction, answers == label, "stands among numbers")
        if before and set(answers) - {""} and not set(answers) & {*before, *self.declared}:
            raise _other_coding(f"Column {prediction!r}", set(answers), "the model", before)
        for label in sorted(given - before - set(self.declared))[: 20 * bool(before)]:
            piece.sheet.findings.count("new_prediction", np.sum(answers == label), label=label)
        new, labeled = self._doubted(given), y != ""
        for old, label in (renamed := _renamed(y[labeled], answers[labeled], new)).items():
            piece.sheet.findings.add("renamed_class", old=old, new=label)
        new = [label for label in new if label not in renamed.values()]
        if new and given and not set(y) & {*given, *self.declared} and len(new) > 1:
            raise _other_coding(f"Column {target!r}", set(y), f"column {prediction!r}", given)
        counts = Counter[str](y)
        for label in new:
            if self._among_numbers(label, given):
                raise _marker(piece, target, y == label, "is never predicted, and is unlike the other classes")
            if _fills_the_end(y == label):
                raise _marker(piece, target, y == label, "is never predicted, and fills the last rows")
        never_true = [
            label
            for label, n in Counter(answers[labeled]).items()
            if label and n >= 10 and not counts[label] and label not in renamed
        ]
        if (
            new
            and given
            and (not set(y) & {*given, *self.declared} or (never_true and max(counts[label] for label in new) >= 10))
        ):
            raise _other_coding(f"Column {target!r}", set(y), f"column {prediction!r}", set(answers))
        for label in [label for label in self.known if label not in given][:20]:
            piece.sheet.findings.count("new_class", counts[label], label=label)
        self.find_strays(piece, answers, y, {*before, *renamed})
        return y, answers

    def find_strays(self, piece: Piece, answers: Array, y: Array, settled: Iterable[str] = ()) -> None:
        """Add the answers that are never a label to ``strays``, if they read as failures or are next to none."""
        codes, words = pd.factorize(answers)
        counts, true = np.bincount(codes), {"", *pd.unique(y), *self.declared}
        rare = counts / len(codes) < _STRAY_SHARE * np.sum((counts / len(codes)) ** 2)
        found = {
            word: n
            for word, n, seldom in zip(words, counts.tolist(), rare, strict=True)
            if word not in true and (_FAILURE.search(word) or (seldom and len(true) > 1 and word not in settled))
        }
        if found and len(set(self.known) - set(found)) >= 2:
            self.strays |= set(found)
            piece.sheet.findings.count("stray_answers", sum(found.values()), labels=sorted(found)[:3])

    def _doubted(self, settled: set[str]) -> list[str]:
        return [label for label in self.known if label not in settled and label not in self.declared]

    def _among_numbers(self, label: str, classes: set[str]) -> bool:
        others = {other for other in classes if other != label and other.casefold() not in _PENDING}
        numbers = all(_NUMBER.fullmatch(other) or other in ("True", "False") for other in others)
        if not others or not numbers or any(re.match(r"0\d", other) for other in others):  # 007 is a name
            return False
        return label in _CODES or not (_NUMBER.fullmatch(label) or label in ("True", "False"))


def refuse_scores(name: str, answers: set[str], classes: set[str]) -> None:
    unknown = [answer for answer in answers - classes if _NUMBER.fullmatch(answer)]
    fractions = sum(not answer.lstrip("-").isdigit() for answer in unknown)
    if fractions > 2 or (len(unknown) > max(10, 5 * len(classes)) and len(classes - {""}) > 0 and len(classes) < 4):
        raise UserError(
            f"Column {name!r} holds scores such as {listed(sorted(unknown)[len(unknown) // 2 :], 2)}, and no classes. "
            "Name it with --score, and the column of predicted classes with --prediction."
        )


def _renamed(y: Array, answers: Array, new: list[str]) -> dict[str, str]:
    """Answers that are never the label, each with the ``new`` class that took its place.

    The other classes must show that the two columns are coded alike: if all are shifted by one, none is renamed.
    Of two classes, 0 and -1, or `on time` and `on_time`, are two codings too.
    """
    if not new or len(new) > MAX_CLASSES / 10:
        return {}
    table = pd.crosstab(answers, y).drop(index="", errors="ignore")
    kept = table.index.intersection(table.columns)
    commonest = table.idxmax(axis=1)
    agreed = sum(table.at[label, label] for label in kept) / max(table.loc[kept].to_numpy().sum(), 1)
    if agreed <= 1 / table.shape[1] or 2 * np.sum(commonest[kept] == kept) <= len(kept):
        return {}
    pairs = ((old, table.loc[old, new].idxmax()) for old in table.index.difference(kept))
    return {
        old: label
        for old, label in pairs
        if table.at[old, label] > table[label].sum() * table.loc[old].sum() / table.to_numpy().sum()
        and table.at[old, label] >= max(3, table.loc[old].max() / 2)
        and label.casefold() not in _PENDING
        and (len(kept) > 1 or not (_NUMBER.fullmatch(old) or _letters(old) == _letters(label)))
    }


def _letters(label: str) -> str:
    return re.sub(r"[\W_]", "", label).casefold()


def _fills_the_end(marked: Array) -> bool:
    """Also if the log is newest first."""
    for flags in (marked[::-1], marked):
        run = int(np.argmin(np.append(flags, False)))
        if run >= 3 and (run == flags.sum() or flags[run:].mean() ** run < 1e-4) and run >= min(flags.sum(), 10):
            return True
        if len(flags) >= 100 and flags[:30].mean() >= 0.9 and flags[len(flags) // 2 :].mean() < 0.5:
            return True
    return False


def _marker(piece: Piece, name: str, rows: Array, why: str) -> UserError:
    word = piece[name][int(rows.argmax())].as_py()
    advice = f"If it means that there is none yet, add --no-label={word!r}; if it is a class, add --class={word!r}"
    return piece.refusal(name, rows, f"{why} ({rows.sum():,} rows). {advice}")


def _other_coding(first: str, its: set[str], second: str, theirs: set[str]) -> UserError:
    return UserError(
        f"{first} has the classes {listed(sorted(its - {''}))}, but {second} has {listed(sorted(theirs - {''}))}. "
        "Write them alike or, if the classes are really new, name each with --class."
    )
