import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_network_and_no_data(monkeypatch, tmp_path):
    monkeypatch.setenv("OFFLINE", "1")
    monkeypatch.setenv("CGEM_PATCHING_DATA", str(tmp_path / "no data"))


@pytest.fixture
def blobs():
    """600 rows of three overlapping classes."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=600)
    return rng.normal(size=(600, 2)) + np.array([[0, 0], [3, 0], [0, 3]])[y], y
