"""Data that ships with scikit-learn."""

from sklearn.datasets import load_breast_cancer, load_digits

from ._types import Data, Folder, checksum_of


def breast_cancer(folder: Folder) -> Data:
    """WDBC (Wolberg, Street and Mangasarian 1995), unscaled as in CGEM §5.3.1."""
    X, y = load_breast_cancer(return_X_y=True)
    return Data(X, y, checksum_of(X, y.astype("i8")))


def digits(folder: Folder) -> Data:
    """1,797 digits of 8 × 8 pixels (Alpaydin and Kaynak 1998)."""
    X, y = load_digits(return_X_y=True)
    return Data(X, y, checksum_of(X, y.astype("i8")), "scikit-learn's 8 × 8 digits for MNIST", stand_in=True)
