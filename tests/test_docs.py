"""The manual's examples run as written: `sh` blocks line by line and `pycon` blocks as doctests, in order."""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pytest

import hotleg

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
LAYERS = ("physics", "learning", "infra", "tasks", "flows", "cli")
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS


def examples(page):
    return re.findall(r"^```(sh|pycon)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples(page, tmp_path, monkeypatch, hotleg_cli, services):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, runner = {}, doctest.DocTestRunner(optionflags=FLAGS)
    for language, block in examples(page):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert words[0] == "hotleg"
                outcome = hotleg_cli(*words[1:])
                assert outcome.exit_code == 0, f"{line}\n{outcome.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("layer", LAYERS)
def test_docstring_examples(layer, tmp_path):
    """By module name: under the checkout's name, a second copy of each module would spoil Numba's cache."""
    package = importlib.import_module(f"hotleg.{layer}")
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        assert not doctest.testmod(module, optionflags=FLAGS, extraglobs={"hotleg": hotleg, "folder": tmp_path}).failed
