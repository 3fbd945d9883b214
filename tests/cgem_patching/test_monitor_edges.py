import numpy as np
import pandas as pd
import pytest

import cgem_patching as cp


def odd_log(rng):
    """A small log, and arguments for it, in which anything may be missing, rare or all alike."""
    n, k = rng.choice([1, 3, 12, 60, 400]), rng.choice([1, 2, 2, 3, 5])
    scores = rng.dirichlet(np.full(k, rng.choice([0.02, 1])), n)
    said = np.where(rng.random(n) < rng.choice([0, 0.3]), rng.integers(k, size=n), scores.argmax(axis=1))
    actual = pd.Series(np.where(rng.random(n) < rng.choice([0, 0.2, 1]), rng.integers(k, size=n), said)).astype(str)
    at = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 60, n)), "D"))
    labeled = rng.random(n) < rng.choice([0, 0.05, 0.5, 1], 60)[(at - at[0]).dt.days // rng.choice([7, 60])]
    log = pd.DataFrame(scores).add_prefix("p").assign(at=at, said=said.astype(str), actual=actual.where(labeled))
    log = log.assign(land=rng.choice(["a", "b", None], n), release=np.sort(rng.integers(3, size=n)), key=range(n))
    log = log.assign(known=at + pd.to_timedelta(rng.integers(0, 9, n), "D"), amount=rng.exponential(size=n))
    log = log.assign(judge=actual, chance=np.where(labeled & (rng.random(n) < 0.5), rng.choice([0.1, 1], n), np.nan))
    choices = {
        "scores": {str(i): f"p{i}" for i in range(k)},
        "by": "land",
        "model_version": "release",
        "judge": "judge",
        "chance": "chance",
        "id": "key",
        "label_time": "known",
        "matures": "10D",
        "metrics": ["cost:amount", "specificity", "balanced_accuracy"],
    }
    options = {name: value for name, value in choices.items() if rng.random() < 0.5}
    if "scores" in options and rng.random() < 0.5:
        options["metrics"] = ["recall@5%", "calibration_error", "average_precision", "roc_auc"]
    return log, options | {"time": "at", "period": rng.choice(["2W", "1M", "all"]), "reference": int(rng.integers(3))}


@pytest.mark.filterwarnings("ignore::cgem_patching.DataWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(20))
def test_any_small_log_gets_ordered_intervals_or_a_clear_error(seed):
    log, options = odd_log(np.random.default_rng(seed))
    try:
        watch = cp.monitor(log, "actual", "said", **options)
    except cp.UserError:
        return
    table = pd.concat([watch.table, watch.by_class, watch.by_segment]).dropna(subset="estimate")
    assert ((table["low"] <= table["estimate"] + 1e-9) & (table["estimate"] <= table["high"] + 1e-9)).all()
    assert not (table["sure_low"] > table["sure_high"]).any() and (table["low"] >= -1e-9).all()
    asked = watch.ask(5)
    assert asked["actual"].isna().all() and asked["chance"].between(0, 1 + 1e-9, "right").all()
    assert str(watch.status()) and not watch.width(2) < 0 and watch.regions is not None
