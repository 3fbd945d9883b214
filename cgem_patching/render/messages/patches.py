"""The findings of `Patch`."""

MESSAGES = {
    "incomplete_rows": ("note", "{n:,} rows lack a label or a prediction, and are left out."),
    "learned_already": ("note", "{n:,} rows were learned already, and are skipped."),
    "older_rows": (
        "warning",
        "these rows are all older than some that were learned before, but now count as the latest.",
    ),
    "mostly_errors": (
        "warning",
        "only some rows have a label, and the deployed model is wrong on {rate:.0%} of those. "
        "If they are a biased sample, such as complaints, the patch will spoil right answers.",
    ),
    "class_given_up": (
        "warning",
        "patching gives up the class {label!r}: its recall falls from {before:.3f} to "
        "{after:.3f}. If it matters, fit with --metric f1:{label} or --metric balanced_accuracy.",
    ),
    "steps_in": (
        "note",
        "The figures below are of a patch that changed no answer. It has since beaten the deployed model "
        "on rows that it had not learned, so from now on it steps in.",
    ),
    "steps_back": ("note", "The deployed model is ahead again, so from now on the patch keeps its answers."),
    "unanswered": ("note", "{n:,} rows have no prediction, and got none."),
    "unknown_prediction": (
        "warning",
        "{n:,} rows have a prediction that was never in the log ({labels}), and keep it.",
    ),
    "unfamiliar_rows": (
        "warning",
        "{n:,} rows are unlike any that the patch learned from, and keep the deployed model's "
        "answer. A value is missing, new or far out: {columns}.",
    ),
    "earlier_release": ("note", "{text}"),
}
