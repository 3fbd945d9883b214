"""Saved models: a JSON description and plain arrays in one zip file. Loading runs no code from it.

Only the classes in `_CLASSES` can be stored. Their names there, and their attributes, are the format: changing either
needs a new `FORMAT` and a migration in `load`.
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cgem import CGEM, GLVQ, KNN, SVM, CGEMPlus
from cgem._regression import Regression, gaps_between, stretches
from patching import AdaptivePatchingClassifier, PatchingClassifier
from patching._change import Tallies
from patching._encoding import Encoding
from patching._experts import Linear, Meaning, Member
from patching._panel import Panel
from patching._regions import ClusterRegions, ModelRegion, RuleRegions
from patching._rules import Condition
from patching._store import Batch, Constant
from patching._trust import Evidence
from patching.trees import RandomForest

from .._common import Config, UserError, replacing
from .schema import Schema

FORMAT = 2
_CLASSES: dict[str, Any] = {
    "adaptive": AdaptivePatchingClassifier,
    "batch": Batch,
    "cgem": CGEM,
    "cgem plus": CGEMPlus,
    "cluster regions": ClusterRegions,
    "condition": Condition,
    "constant": Constant,
    "encoding": Encoding,
    "evidence": Evidence,
    "forest": RandomForest,
    "glvq": GLVQ,
    "knn": KNN,
    "linear": Linear,
    "meaning": Meaning,
    "member": Member,
    "model region": ModelRegion,
    "panel": Panel,
    "patching": PatchingClassifier,
    "regression": Regression,
    "rule regions": RuleRegions,
    "schema": Schema,
    "svm": SVM,
    "tallies": Tallies,
}
_NAMES = {cls: name for name, cls in _CLASSES.items()}
_DAMAGE = (
    OSError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def save(path: Path, kind: str, content: Config) -> None:
    arrays: Config = {}
    description = json.dumps({"format": FORMAT, "kind": kind, "content": _encoded(content, arrays)})
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, description=np.frombuffer(description.encode(), np.uint8), **arrays)


def load(path: Path, kind: str) -> Config:
    if not path.is_file():
        raise UserError(f"There is no model {path}; `{kind} fit` makes one.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            description = json.loads(arrays["description"].tobytes())
            if description["format"] > FORMAT:
                raise UserError(
                    f"{path} has model format {description['format']}, from a later version; upgrade cgem-patching."
                )
            if description["kind"] != kind:
                raise UserError(f"{path} is a model for `{description['kind']}`, not for `{kind}`.")
            content = dict(_decoded(description["content"], arrays))
            if description["format"] == 1:
                _from_format_1(content["model"])
            return content
    except _DAMAGE as error:
        raise UserError(f"{path} is damaged, or is no saved model; `{kind} fit` makes a new one.") from error


def _from_format_1(model: Any) -> None:
    if isinstance(model, AdaptivePatchingClassifier):  # it answers as before, and grows a recent forest when updated
        counts: Any = model.tallies_
        model.tallies_, model.n_waiting_ = Tallies(counts, len(counts)), 0
        model.panel_.recent, model.panel_.floor = [], 0.02
    if isinstance(model, CGEMPlus):  # it kept only the largest gap between runs
        runs = np.cumsum(np.diff(model.sizes_, prepend=0) >= 0)  # a run begins where the pool is full again
        for regression in model.regressions_:
            del vars(regression)["reach"]
            regression.gaps = gaps_between(regression.points, runs if runs[-1] > 1 else stretches(len(runs)))


def _encoded(value: Any, arrays: Config) -> Any:
    if type(value) in _NAMES:
        state = value._asdict() if hasattr(value, "_asdict") else vars(value)
        return {
            "object": _NAMES[type(value)],
            "state": _encoded({k: v for k, v in state.items() if k != "regressor_"}, arrays),
        }
    if isinstance(value, pd.DataFrame):
        return {"frame": _encoded({name: column.to_numpy() for name, column in value.items()}, arrays)}
    if isinstance(value, np.ndarray) and value.dtype == object:
        codes, texts = pd.factorize(value)
        return {"texts": texts.tolist(), "codes": _encoded(codes, arrays)}
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, dict):
        return {"dict": [[key, _encoded(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        items = [_encoded(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    return value.item() if isinstance(value, np.generic) else value


def _decoded(value: Any, arrays: Any) -> Any:
    match value:
        case list():
            return [_decoded(item, arrays) for item in value]
        case {"tuple": items}:
            return tuple(_decoded(items, arrays))
        case {"dict": pairs}:
            return {key: _decoded(item, arrays) for key, item in pairs}
        case {"array": name}:
            return arrays[name]
        case {"texts": texts, "codes": codes}:
            return np.array([*texts, None], object)[_decoded(codes, arrays)]
        case {"frame": columns}:
            return pd.DataFrame({name: pd.Series(c, dtype=c.dtype) for name, c in _decoded(columns, arrays).items()})
        case {"object": name, "state": state}:
            return _restored(_CLASSES[name], _decoded(state, arrays))
    return value


def _restored(cls: Any, state: Config) -> Any:
    if issubclass(cls, tuple):
        return cls(**state)
    restored = cls.__new__(cls)
    vars(restored).update(state)
    if cls is RandomForest and "_trees" in state:
        restored._check_trees()
    return restored._fit_regressor() if cls is CGEM else restored
