"""The result of `compare` in words."""

from math import isnan
from typing import Any

_MOST_SEGMENTS, _MOST_ROWS = 12, 10


def level(row: Any) -> str:
    """A model's own metric."""
    scale, unit, digits = (1, "", 3) if row["metric"] == "cost" else (100, " %", 1)
    value, low, high = (f"{scale * row[key]:.{digits}f}" for key in ("estimate", "low", "high"))
    return "not known" if isnan(row["estimate"]) else f"{value}{unit}" + f" ({low} to {high})" * (low != high)


def lead(row: Any) -> str:
    """Its difference from the first model's."""
    scale, unit, digits = (1, "", 3) if row["metric"] == "cost" else (100, " points", 1)
    value, low, high = (f"{scale * row['difference' + end]:+.{digits}f}" for end in ("", "_low", "_high"))
    if isnan(row["difference"]):
        return f"not known yet, between {low} and {high}{unit}"
    return f"{value}{unit}" + f" ({low} to {high})" * (low != high)


def verdict(result: Any, words: str) -> str:
    if result.winner is None:
        return f"Open: no model is shown to be the better in {words}."
    return f"Winner: {result.winner!r} is the better in {words}."


def counts(result: Any) -> str:
    share = result.n_disagreements / result.n_rows
    return (
        f"The models disagree on {result.n_disagreements:,} of {result.n_rows:,} rows ({100 * share:.1f} %). "
        f"{result.n_labels:,} rows are labeled. Intervals are at 90 %."
    )


def comparison(result: Any, words: str) -> str:
    first, *others = table = result.table.to_dict("records")
    lines = [verdict(result, words), counts(result), *(f"  {row['model']}: {level(row)}" for row in table)]
    for row in others:
        lines.append(f"{row['model']!r} minus {first['model']!r}: {lead(row)}.")
        if row["n_wins"] + row["n_losses"]:
            lines[-1] += f" Of the labeled rows it alone gets {row['n_wins']:,} right, and {row['n_losses']:,} wrong."
    if len(decisive := result.decisive):
        lines.append("Rows that only some get right (--report shows them):")
        for right, rows in decisive.groupby("right", sort=False):
            lines.append(
                f"  {right}: {', '.join(map(str, rows.index[:_MOST_ROWS]))}{', ...' * (len(rows) > _MOST_ROWS)}"
            )
    lines += [
        f"{region.better!r} beats {region.worse!r} where {region.rule}: by {region.n_wins:,} labels to "
        f"{region.n_losses:,}, in {100 * region.share:.0f} % of their disagreements."
        for region in result.regions
    ]
    return "\n".join([*lines, *_segments(result.by_segment.to_dict("records"), first["model"]), *result.notes])


def _segments(table: list[Any], first: str) -> list[str]:
    """Those with a winner come first, and then the largest."""
    winners = {row["segment"]: f"; {row['model']!r} wins" for row in table if row["winner"]}
    rows = sorted((r for r in table if r["model"] != first), key=lambda r: (r["segment"] not in winners, -r["n_rows"]))
    lines = [f"  {r['segment']}, {r['model']}: {lead(r)}{winners.get(r['segment'], '')}" for r in rows[:_MOST_SEGMENTS]]
    more = [f"  and {len(rows) - _MOST_SEGMENTS:,} more, in --json and --report"] * (len(rows) > _MOST_SEGMENTS)
    return [f"By segment, minus {first!r}:", *lines, *more] if rows else []
