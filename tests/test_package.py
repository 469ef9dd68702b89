import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import boxlap

PACKAGE_DIRECTORY = Path(boxlap.__file__).parent
CORE_MODULE_NAMES = ("boxes", "iou", "nms")
LAYERS = (
    *("_utils", "_geometry", "boxes", "quads", "_parsing", "_spatial_index", "iou", "nms", "ops"),
    *("readers", "drawing", "evaluation"),
)


def test_package_runs_when_vendored_with_only_standard_library(tmp_path):
    shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "vendor" / "overlap")
    program = "from vendor.overlap import *; print(box_iou(Box(0, 0, 2, 2), Box(0, 0, 2, 1)))"
    without_site_packages = [sys.executable, "-E", "-S", "-c", program]
    assert subprocess.check_output(without_site_packages, cwd=tmp_path).strip() == b"0.5"


@pytest.mark.parametrize("name", CORE_MODULE_NAMES)
def test_core_module_is_not_shadowed_by_function(name):
    assert inspect.ismodule(getattr(boxlap, name))


@pytest.mark.parametrize(
    ("attribute", "expected_packages"),
    [("Box", set()), ("read_csv", {"readers"}), ("draw_boxes", {"drawing"})],
)
def test_attribute_imports_only_its_own_lazy_package(attribute, expected_packages):
    program = f"import boxlap, sys; boxlap.{attribute}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    lazy_packages = {"readers", "drawing", "evaluation"}
    assert {name for name in lazy_packages if f"boxlap.{name}" in modules} == expected_packages


def test_dir_lists_lazy_names_before_first_use():
    program = "import boxlap; print(*dir(boxlap))"
    names = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(boxlap.__all__) <= set(names) & set(dir(boxlap))


def test_getattr_raises_on_unknown_name():
    with pytest.raises(AttributeError, match="module 'boxlap' has no attribute 'read_json'"):
        _ = boxlap.read_json


def find_imported_layers(layer):
    """Return the top-level modules and packages of boxlap that `layer` imports."""
    paths = [*PACKAGE_DIRECTORY.glob(f"{layer}.py"), *PACKAGE_DIRECTORY.glob(f"{layer}/*.py")]
    dots = r"\." if paths[0].stem == layer else r"\.\."
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    return set(re.findall(rf"^ *from {dots}(\w+)", source, re.MULTILINE))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_only_to_lower_layers(layer):
    assert find_imported_layers(layer) <= set(LAYERS[: LAYERS.index(layer)])


def test_core_modules_import_each_other_in_order():
    assert "boxes" in find_imported_layers("iou")
    assert {"boxes", "iou"} <= find_imported_layers("nms")


@pytest.mark.parametrize("module_name", CORE_MODULE_NAMES)
def test_core_module_defines_its_exported_names(module_name):
    module = getattr(boxlap, module_name)
    assert {getattr(module, name).__module__ for name in module.__all__} == {module.__name__}
    exported_names = {
        name for name in boxlap.__all__ if getattr(boxlap, name).__module__ == module.__name__
    }
    assert set() < exported_names <= set(module.__all__)


def test_changelog_starts_with_current_version():
    changelog = (Path(__file__).parent.parent / "docs/changelog.md").read_text(encoding="utf-8")
    assert re.findall(r"^## (\d\S+)", changelog, re.MULTILINE)[0] == boxlap.__version__
