"""The findings of `monitor`."""

MESSAGES = {
    "period_chosen": ("note", "With no --period given, {period!r} is taken."),
    "periods_in_utc": ("note", "Column {column!r} has offsets from UTC; the periods follow UTC's clock."),
    "periods_overlap": ("warning", "the periods of column {column!r} overlap in {time!r}; do its values recur?"),
    "no_prediction": ("warning", "{n:,} rows have no prediction, and are left out."),
    "no_score": ("warning", "{n:,} rows have no score, and get the mean for their prediction."),
    "small_reference": ("warning", "the reference periods have only {n} labels, so the standard is rough."),
    "unlabeled_reference": ("warning", "the reference periods have no label, so the scores are taken at their word."),
    "patched_reference": (
        "warning",
        "the patch has changed labeled rows of the reference. If it had learned their labels "
        "before it answered, the estimates are too good; log the answers that it gave at the time.",
    ),
}
