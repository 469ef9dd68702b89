import pytest
from hypothesis import HealthCheck, settings

from boxlap import _spatial_index
from boxlap._spatial_index import centers, edges

EXAMPLE_COUNT = 100
settings.register_profile(
    "quick",
    max_examples=EXAMPLE_COUNT,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=100 * EXAMPLE_COUNT
)
settings.load_profile("quick")


@pytest.fixture
def deep_index(monkeypatch):
    """Lower the index's limits, so that a dozen boxes exercise its strips, layers and tiles."""
    for module, name, value in (
        (_spatial_index, "_MAX_LINEAR_SCAN_COUNT", 1),
        (centers, "_MAX_SINGLE_STRIP_COUNT", 3),
        (centers, "_MIN_COUNT_PER_STRIP", 2),
        (centers, "_MIN_STRIP_HEIGHT_IN_BOXES", 0.25),
        (centers, "_MAX_SINGLE_LAYER_COUNT", 4),
        (centers, "_MAX_DYNAMIC_LAYER_COUNT", 5),
        (centers, "_HIGH_IOU_SAMPLING", (2, 1.5)),
        (centers, "_LOW_IOU_SAMPLING", (1, 1.5)),
        (edges, "_MAX_SCAN_COUNT", 2),
        (edges, "_MAX_SWEEP_COUNT", 3),
        (edges, "_MAX_COUNT_PER_TILE", 5),
        (edges, "_MAX_MASK_COUNT", 4),
    ):
        monkeypatch.setattr(module, name, value)


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Return a function that writes a file in an empty working directory, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return name

    return write_file


@pytest.fixture
def any_units(monkeypatch):
    """Disable the units check of `match_boxes`, which random boxes of any size can trigger."""
    monkeypatch.setattr("boxlap.evaluation.single_image.validate_same_units", lambda *_: None)
