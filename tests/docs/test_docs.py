"""The examples in the docs run, the images and links are current, and the API page is complete."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
import shutil

import example
import generate_images
import pytest
from pages import CODE_BLOCK_PATTERN, PAGE_PATHS, ROOT, read_page

import boxlap


def run_code_blocks(page_path):
    """Run the code blocks of the page at `page_path` in one namespace, and return the runner."""
    namespace, runner = {}, doctest.DocTestRunner()
    for language, code in CODE_BLOCK_PATTERN.findall(read_page(page_path)):
        if language == "python":
            exec(code, namespace)
        else:
            code = re.sub(r"\n\n(?=\|)", "\n<BLANKLINE>\n", code)  # Between printed tables.
            test = doctest.DocTestParser().get_doctest(code, namespace, "page", str(page_path), 0)
            runner.run(test, clear_globs=False)
            namespace = test.globs
    return runner


@pytest.fixture
def working_directory(monkeypatch, tmp_path):
    shutil.copytree(ROOT / "docs/samples", tmp_path / "docs/samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    return tmp_path


@pytest.mark.usefixtures("working_directory")
@pytest.mark.parametrize(
    "page_path",
    [path for path in PAGE_PATHS if CODE_BLOCK_PATTERN.search(read_page(path))],
    ids=lambda path: path.name,
)
def test_page_examples_pass(page_path):
    runner = run_code_blocks(page_path)
    assert runner.tries > 0
    assert runner.failures == 0


def test_drawing_page_shows_output_of_its_example(working_directory):
    run_code_blocks(ROOT / "docs/drawing.md")
    assert read_page(working_directory / "after.svg") == read_page("docs/images/after.svg")


def test_docstring_examples_pass():
    modules = pkgutil.walk_packages(boxlap.__path__, "boxlap.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 30
    assert sum(result.failed for result in results) == 0


def test_example_keeps_one_box_per_object(capsys, working_directory):
    runpy.run_path(str(ROOT / "docs/example.py"), run_name="__main__")
    assert read_page(working_directory / "coffee.svg") == read_page("docs/images/after.svg")
    headline, *lines, _ = capsys.readouterr().out.splitlines()
    assert headline == "Kept 3 of 38 boxes:"
    assert [line.split()[0] for line in lines] == ["cup", "spoon", "dining"]


def test_readme_caption_states_effect_of_score_threshold():
    kept_indices = boxlap.non_max_suppression(example.boxes, example.scores, labels=example.labels)
    assert f"NMS keeps {len(kept_indices)}," in read_page("README.md")
    assert f"the {len(example.kept_indices)} with a score" in read_page("README.md")


def test_committed_images_are_current():
    committed = {path.name: read_page(path) for path in ROOT.glob("docs/images/*.svg")}
    expected = {name: drawing.svg for name, drawing in generate_images.draw_images().items()}
    assert [
        name for name in committed | expected if committed.get(name) != expected.get(name)
    ] == []


def test_rotated_image_has_all_captions():
    captions = re.findall(r">(\w+)</text>", read_page("docs/images/rotated.svg"))
    assert sorted(captions) == ["bounds", "bounds", "ship", "ship"]


@pytest.mark.parametrize("name", [name for name in boxlap.__all__ if name.islower()])
def test_docstring_names_each_parameter(name):
    function = getattr(boxlap, name)
    parameters = inspect.signature(function).parameters
    assert [p for p in parameters if not re.search(rf"`{p}`|\n +{p}: ", function.__doc__)] == []
    assert "format" not in parameters or re.search('"voc"|"quad"', function.__doc__)


def test_linked_files_exist():
    links = [(p, link) for p in PAGE_PATHS for link in re.findall(r"\]\(([^)#]+)", read_page(p))]
    assert len(links) > 10
    assert [(path.name, link) for path, link in links if not (path.parent / link).exists()] == []


def test_linked_sections_exist():
    for path in PAGE_PATHS:
        for file_name, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", read_page(path)):
            headings = re.findall(
                r"(?m)^#+ (.*)", read_page(path.parent / (file_name or path.name))
            )
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_api_page_lists_every_public_name_with_its_signature():
    signatures = dict(re.findall(r"(?m)^\| `(\w+)(\(.*?\))?` \|", read_page("docs/api.md")))
    assert sorted(signatures) == sorted(boxlap.__all__)
    for name, signature in signatures.items():
        if inspect.isfunction(function := getattr(boxlap, name)):
            parameters = inspect.signature(function).parameters.values()
            expected = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
            assert signature.replace('"', "'") == str(expected)


def test_ci_runs_readme_test_command():
    [command] = [line for line in read_page("README.md").splitlines() if "bin/pytest" in line]
    assert command in read_page(".ci/run")
