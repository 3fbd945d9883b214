"""From a log and the patch as it is, to its next version."""

from copy import copy
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from ..errors import UserError
from ..findings import notes_of
from ..log.log import Log
from ..shorthands import Array
from ..sources.cells import distinct
from .answering import Answerer
from .familiar import Familiar
from .rows import Rows
from .seen import Seen
from .selection import check_update, compare_with_unlabeled
from .state import State, Version
from .verdict import Verdict

MIN_ROWS, MAX_TESTED = 10, 50_000
_RECENT_ROWS, _RECENT_CELLS = 20_000, 2_000_000
_PROBED = 200  # rows


def fitted(blank: State, log: Log, force: bool) -> State:
    """Learn four fifths of the log, judge on the rest, and learn that too."""
    state, rows = _new_rows(blank, log, force)
    n, target, path = len(rows), state.roles.target, log.table.sheet.path
    if n < MIN_ROWS:
        raise UserError(f"{path} has {n} rows with a label and a prediction; at least {MIN_ROWS} are needed.")
    if n > 50 and len(set(rows.y)) > n / 2:
        raise UserError(f"Column {target!r} has {len(set(rows.y))} values in {n} rows; --target must name classes.")
    cut, size = n - min(n // 5, MAX_TESTED), _batch_size(state, n)
    return _judged(_learned(state, rows[:cut], size)[0], rows[cut:], size, log, held_out=True)


def updated(before: State, log: Log, force: bool) -> tuple[State, Verdict]:
    sheet = log.table.sheet
    if not ((log.y != "") & (log.answers != "")).any():
        raise UserError(f"{sheet.path} has no row with both a label and a prediction.")
    state, rows = _new_rows(before, log, force)
    if not len(rows):
        return before, Verdict(notes=notes_of(log.findings), findings=list(log.findings))
    if not force and rows.weights is None:
        check_update(state.schema, state.recent, rows)
    state = _judged(state, rows, _batch_size(state, len(rows)), log, held_out=False)
    return state, state.version.verdict  # type: ignore[return-value]


def _new_rows(state: State, log: Log, force: bool) -> tuple[State, Rows]:
    """The complete rows that were not learned yet, and the state with what the log has settled."""
    rows, seen = Rows.of(log, state.schema.frame(log.table)), state.seen
    if seen is None and state.recent is not None:  # an earlier format kept no digests, but its recent rows
        seen = Seen.suited_to(state.recent, None, ())
        seen = seen.then(seen.of(state.recent, None))
    seen = seen or Seen.suited_to(rows, log, state.schema.identifiers)
    digests, complete = seen.of(rows, log), (rows.y != "") & (rows.answers != "")
    log.findings.count("incomplete_rows", np.sum(~complete))
    known = np.zeros(len(rows), bool)
    known[complete] = seen.knows(digests[complete]) if complete.any() else False
    log.findings.count("learned_already", known.sum())
    new = complete & ~known & (True if rows.weights is None else rows.weights > 0)
    if new.any() and np.isnan(log.chances[new]).mean() > 0.5:
        since = np.arange(len(rows)) >= new.argmax()
        compare_with_unlabeled(state.schema, rows[since & ~known & (rows.answers != "")], force, log.findings)
    latest = state.latest
    if log.times is not None and new.any():
        newest = float(log.times[new][-1].astype(float))
        if latest is not None and newest < latest and not known.any():
            log.findings.add("older_rows")
        latest = max(newest, newest if latest is None else latest)
    rows = rows[new]
    return replace(
        state,
        schema=state.schema.with_spellings(rows.X),
        classes=log.classes,
        scoring=log.scoring,
        spellings=_spellings(log) | state.spellings,
        seen=seen.then(digests[new]),
        latest=latest,
    ), rows


def _spellings(log: Log) -> dict[str, str]:
    """As the predictions spell each class, or else the labels."""
    spellings: dict[str, str] = {}
    for name, classes in zip(log.roles.names[:2], (log.y, log.answers), strict=True):
        codes, cells = distinct(log.table[name])
        first = np.sort(np.unique(codes, return_index=True)[1])[::-1]
        spellings |= {
            classes[i]: cells[codes[i]]
            for i in first
            if classes[i] and classes[i].casefold() == cells[codes[i]].casefold()
        }
    return spellings


def _batch_size(state: State, n_new: int) -> int:
    return state.batch_size or int(np.clip((state.version.n_learned + n_new) // 8, 100, 5000))


def _judged(state: State, rows: Rows, size: int, log: Log, held_out: bool) -> State:
    patched, (learned, along) = Answerer(state).labels(rows), _learned(state, rows, size)
    metric = getattr(state.learner, "metric", "accuracy")
    was_active, active = (getattr(each.learner, "active_", False) for each in (state, learned))
    if was_active and not active:
        log.findings.add("steps_back")
    if active and (patched == rows.answers).all():
        latest = rows[-_PROBED:]
        if (Answerer(learned).labels(latest) != latest.answers).any():
            log.findings.add("steps_in")
    verdict = Verdict.on(
        rows, patched, along if held_out and len(rows) > 1.5 * size else None, metric, log.findings, held_out
    )
    made = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    return replace(learned, version=Version(state.version.number + 1, made, learned.version.n_learned, verdict))


def _learned(state: State, rows: Rows, size: int) -> tuple[State, Array]:
    """Learn in even batches. Also returns the answers that were given before each was learned."""
    learner, given = copy(state.learner), []  # it replaces what it has learned, and changes nothing in place
    familiar = state.familiar or (Familiar.of(state.schema, state.recent.X, None) if state.recent else None)
    for part in np.array_split(np.arange(len(rows)), max(1, round(len(rows) / size))):
        batch = rows[part[0] : part[-1] + 1]
        fitted = hasattr(learner, "classes_")
        given.append(
            Answerer(replace(state, learner=learner, familiar=None)).labels(batch) if fitted else batch.answers
        )
        weighted = {} if batch.weights is None else {"sample_weight": batch.weights}
        learner.partial_fit(batch.X, batch.y, **batch.given, **weighted if hasattr(learner, "metric") else {})
    learner.catch_up()
    recent = replace(rows, weights=None, patched=np.concatenate(given))
    recent = recent if state.recent is None else state.recent.then(recent)
    # The oldest stored batch was answered before anything like it had been learned.
    n_stored = sum(len(batch.y) for batch in learner.batches_[1:] or learner.batches_)
    recent = recent[-min(n_stored, _RECENT_ROWS, max(_RECENT_CELLS // rows.X.shape[1], 1000)) :]
    version = replace(state.version, n_learned=state.version.n_learned + len(rows))
    familiar = Familiar.of(state.schema, rows.X, familiar)
    return replace(state, learner=learner, recent=recent, familiar=familiar, version=version), np.concatenate(given)
