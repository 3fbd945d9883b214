"""Feature files: ``features/<data set>_<extractor>.npz`` with arrays ``X``, ``y`` and ``ids``."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from .._common import Array, Unavailable, UserError, replacing
from ._types import Data, Folder, checksum_of

FORMAT = 1  # a file without a version is of format 1


def write_features(file: Path, X: Array, y: Array, ids: Array) -> None:
    with replacing(file) as temporary, temporary.open("wb") as handle:
        np.savez_compressed(handle, X=X, y=np.asarray(y, str), ids=np.asarray(ids, str), format=FORMAT)


def read_features(file: Path) -> tuple[Array, Array, Array]:
    """X, y and ids."""
    again = "Make it again with `cgem-patching featurize`."
    try:
        with file.open("rb") as handle, np.lib.npyio.NpzFile(handle) as arrays:
            if (version := int(arrays.get("format", 1))) > FORMAT:
                raise UserError(f"{file} has feature format {version}; upgrade cgem-patching to read it.")
            X, y = arrays["X"].astype(np.float32), arrays["y"].astype(str)
            ids = arrays["ids"].astype(str) if "ids" in arrays else np.arange(len(y)).astype(str)
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{file} is damaged or is no feature file ({error}). {again}") from error
    if X.ndim != 2 or not X.size or not y.shape == ids.shape == (len(X),) or not np.isfinite(X).all():
        raise UserError(f"{file} must hold a finite matrix X, and a label y for each of its rows. {again}")
    return X, y, ids


def feature_file(folder: Folder, name: str, extractor: str, paper_rows: int | None = None) -> Data:
    """The file with the paper's ``extractor`` if it is there; else another extractor's, as a stand-in."""
    wanted = folder.path / "features" / f"{name}_{extractor}.npz"
    found = [wanted] if wanted.exists() else sorted(wanted.parent.glob(f"{name}_*.npz"))
    if not found:
        raise Unavailable(
            f"Get the images (see docs/data.md) and run "
            f"`cgem-patching featurize IMAGE_FOLDER --backbone {extractor} --out {wanted}`."
        )
    X, labels, _ = read_features(found[0])
    y = np.unique(labels, return_inverse=True)[1].astype(np.int64)
    notes = [] if found[0] == wanted else [f"{found[0].stem.removeprefix(f'{name}_')} features for {extractor}"]
    if paper_rows and len(y) < 0.9 * paper_rows:
        notes.append(f"a subset of {len(y):,} rows")
    return Data(X, y, checksum_of(X, y), ", ".join(notes), stand_in=found[0] != wanted)
