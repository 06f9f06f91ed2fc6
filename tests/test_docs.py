"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pages
def test_examples_run(page, tmp_path, monkeypatch):
    """A block that opens with a comment such as `# name.py` is saved as that file; other Python is run."""
    blocks = re.findall(
        r"^```(python|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "example"}
    try:
        for number, (language, code) in enumerate(blocks):
            if named := re.match(r"# ([\w/]+\.(?:py|toml))\n", code):
                (tmp_path / named[1]).parent.mkdir(exist_ok=True)
                (tmp_path / named[1]).write_text(code, encoding="utf-8")
            elif language == "python":
                (script := tmp_path / f"example_{number}.py").write_text(code, encoding="utf-8")
                exec(compile(code, script, "exec"), namespace)
    finally:
        for module in tmp_path.glob("*.py"):
            sys.modules.pop(module.stem, None)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pages
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_readme_shows_real_output(cli):
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1]
    printed = " ".join(cli("analyze", "fcnet/protein_structure").out.split())
    for piece in shown.split("..."):
        words = " ".join(piece.split())  # the count of ties turns on the last bits of its bounds
        assert re.sub(r"^Ties [\d,]+ ", "", words) in printed
