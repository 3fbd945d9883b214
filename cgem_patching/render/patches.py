"""A patch's results in words."""

from typing import Any

_SHOWN = 12  # classes


def class_scores(scores: Any) -> str:
    shown = ["–" if score is None else f"{score:.3f}" for score in list(vars(scores).values())[2:]]
    return "  {!r} ({:,} rows): precision {} to {}, recall {} to {}".format(scores.label, scores.n_rows, *shown)


def verdict(v: Any) -> str:
    if not v.n_rows:
        return "\n".join([*v.notes, "There is nothing new to learn."])
    where = f"On {'the last' if v.held_out else 'these'} {v.n_rows:,} rows, before learning from them"
    lines = [f"{where}: accuracy {v.accuracy_before:.3f} before patching, {v.accuracy_after:.3f} after."]
    if v.metric != "accuracy":
        lines.append(f"Judged by {v.metric}: {v.before:.3f} before patching, {v.after:.3f} after.")
    lines.append(f"Always answering the majority class gives {v.metric} {v.majority:.3f}.")
    lines += map(class_scores, sorted(v.classes, key=lambda scores: -scores.n_rows)[:_SHOWN])
    better = v.after < v.before if v.metric == "cost a row" else v.after > v.before
    said = "helps" if v.helps else "does not help beyond chance here" if better else "does not help here"
    if v.helps and any(finding.code == "class_given_up" for finding in v.findings):
        said = f"raises {v.metric}, but gives up a class".replace("raises cost", "lowers cost")
    lines.append(f"Patching {said}: it mends {v.mended:,} answers and breaks {v.broken:,}.")
    if v.with_updates is not None:
        lines.append(f"With an update after every batch of those rows, {v.metric} is {v.with_updates:.3f}.")
    return "\n".join([*v.notes, *lines])


def version(entry: Any) -> str:
    v = entry.verdict
    scores = v and f"; {v.metric} {v.before:.3f} before patching, {v.after:.3f} after"
    return f"Version {entry.number} ({entry.made or 'undated'}): {entry.n_learned:,} rows learned{scores or ''}."


def applied(done: Any) -> str:
    first = f"Changed {done.n_changed:,} of {done.n_rows:,} rows. {done.out} marks them in its column `changed`."
    return "\n".join([first, *done.notes])


def region(r: Any) -> str:
    before, after = r.errors_before / r.support, r.errors_after / r.support
    lines = [f"\nRegion {r.region}: support {r.support:,} rows, error {before:.1%} before and {after:.1%} after."]
    lines.append("  " + r.rule.replace(") or (", ")\n  or ("))
    lines += [f"  {c.old!r} becomes {c.new!r} in {c.n_rows:,} rows." for c in r.changes[:4]]
    if r.fidelity < 1:
        lines.append(f"  The rule imitates the region, with a fidelity of {r.fidelity:.1%} of all rows.")
    return "\n".join(lines)


def explanation(found: Any) -> str:
    if not found.regions:
        return "There is no error region: the model leaves the old predictions as they are."
    first = f"On the latest {found.n_rows:,} rows, each answered before it was learned:"
    return "\n".join([first, *map(region, found.regions)])
