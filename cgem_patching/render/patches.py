"""A patch's results in words."""

from typing import Any

_SHOWN = 12  # classes


def class_scores(scores: Any) -> str:
    shown = ["–" if score is None else f"{score:.3f}" for score in list(vars(scores).values())[2:]]
    return "  {!r} ({:,} rows): precision {} to {}, recall {} to {}".format(scores.label, scores.n_rows, *shown)


def verdict(v: Any) -> str:
    lines = _scores(v) + _outcome(v) if v.n_rows else ["There is nothing new to learn."]
    return "\n".join([*v.notes, *lines, *_effect(v)])


def _scores(v: Any) -> list[str]:
    where = f"On {'the last' if v.held_out else 'these'} {v.n_rows:,} rows, before learning from them"
    lines = [f"{where}: accuracy {v.accuracy_before:.3f} before patching, {v.accuracy_after:.3f} after."]
    if v.metric != "accuracy":
        lines.append(f"Judged by {v.metric}: {v.before:.3f} before patching, {v.after:.3f} after.")
    lines.append(f"Always answering the majority class gives {v.metric} {v.majority:.3f}.")
    lines += map(class_scores, sorted(v.classes, key=lambda scores: -scores.n_rows)[:_SHOWN])
    who = "the patch" if v.held_out else "the version before this one"
    return [*lines, f"There, {who} mends {v.mended:,} answers and breaks {v.broken:,}."]


def _outcome(v: Any) -> list[str]:
    said = "Undecided" if v.outcome == "undecided" else f"Patching {v.outcome}"
    if v.helps and any(finding.code == "class_given_up" for finding in v.findings):
        said = f"Patching {'lowers' if v.metric == 'cost a row' else 'raises'} {v.metric}, but gives up a class"
    if not v.n_judged:
        return [f"{said}."]
    interval = f"90 % interval {v.low:+.3f} to {v.high:+.3f}, from {v.n_judged:,} labels"
    line = f"{said}: the gain in {v.metric} is {v.gain:+.3f} ({interval})."
    if v.n_needed:
        fair = ", drawn at random," * any(each.code in ("unfair_labels", "leaning_labels") for each in v.findings)
        line += f" About {v.n_needed:,} more labels{fair} would settle it, unless the gain is next to none."
    return [line]


def _effect(v: Any) -> list[str]:
    if v.would_change is None:
        return []
    if not v.in_use and not v.would_change:
        return ["The saved patch is not in use: it keeps the deployed model's answers."]
    use = "is in use" if v.in_use else "is in use only for earlier versions of the deployed model"
    moved = sorted(v.shares, key=lambda each: -round(abs(each.after - each.before), 9))[:_SHOWN]
    return [
        f"The saved patch {use}, and changes {v.would_change:.1%} of the latest {v.n_recent:,} rows.",
        *(
            f"  {each.label!r} is {each.before:.1%} of their answers before, and {each.after:.1%} after."
            for each in moved
        ),
    ]


def version(entry: Any) -> str:
    v = entry.verdict
    scores = v and f"; {v.metric} {v.before:.3f} before patching, {v.after:.3f} after"
    use = f" {v.outcome.capitalize()}; {'in use' if v.in_use else 'not in use'}." if v else ""
    return f"Version {entry.number} ({entry.made or 'undated'}): {entry.n_learned:,} rows learned{scores or ''}.{use}"


def applied(done: Any) -> str:
    first = f"Changed {done.n_changed:,} of {done.n_rows:,} rows. {done.out} marks them in its column `changed`."
    return "\n".join([first, *done.notes])


def region(r: Any) -> str:
    before, after = (errors / max(r.support, 1) for errors in (r.errors_before, r.errors_after))
    errors = f", error {before:.1%} before and {after:.1%} after" * bool(r.support)
    lines = [f"\nRegion {r.region}: support {r.support:,} rows{errors}."]
    lines.append("  " + r.rule.replace(") or (", ")\n  or ("))
    lines += [f"  {c.old!r} becomes {c.new!r} in {c.n_rows:,} rows." for c in r.changes[:4]]
    if r.fidelity < 1:
        lines.append(f"  The rule imitates the region, with a fidelity of {r.fidelity:.1%} of all rows.")
    return "\n".join(lines)


def explanation(found: Any) -> str:
    if not found.regions:
        return "There is no error region: the patch leaves the old predictions as they are."
    first = f"On the latest {found.n_rows:,} rows, each answered before it was learned:"
    return "\n".join([first, *map(region, found.regions)])
