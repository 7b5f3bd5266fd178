"""Runs every example in the README and the docs.

A page runs in a folder of its own, which starts with copies of `examples`, `machines`
and `benchmarks`. Its code blocks are taken in order:

    ```yaml title="x.yaml"     any block with a title is written to that file
    ```python                  is run; all of a page's blocks share their variables
    ```pycon                   is run as a doctest, with the same variables
    ```console                 each `$ ` line is run, and must print the lines below it, where `...`
                               stands for anything; it must exit 0, or N after `# exits N`
    ```yaml                    must be an excerpt of a file in machines/ or examples/
    ```sh, ```text             installation steps, long benchmarks and formats; not run

`<!-- needs: dot pyboy -->` skips a page that lacks such a module, or such one of the `PROGRAMS`.
"""

import doctest
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PROGRAMS = ("chromium", "dot", "git", "node", "sdcc")
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pages
@pytest.mark.slow
def test_examples_do_what_the_page_says(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for need in " ".join(re.findall(r"<!-- needs: (.*?) -->", text)).split():
        if not (shutil.which(need) if need in PROGRAMS else is_installed(need)):
            pytest.skip(f"needs {need}")
    for folder in ("examples", "machines", "benchmarks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    variables = {"__name__": "__main__"}
    for language, title, code in BLOCK.findall(text):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), variables)
        elif language == "pycon":
            run_doctest(code, variables)
        elif language == "console":
            run_console(code)
        elif language == "yaml":
            assert is_excerpt(code), f"not in machines/ or examples/:\n{code}"
        else:
            assert language in ("sh", "text", "mermaid"), f"nothing runs this block:\n{code}"


@pages
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def is_installed(module):
    package = module.partition(".")[0]  # without it, a search for the module raises
    return importlib.util.find_spec(package) and importlib.util.find_spec(module)


def run_doctest(code, variables):
    test = doctest.DocTestParser().get_doctest(code, variables, "example", None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    report = []
    failed, _ = doctest.DocTestRunner(False, False, flags).run(test, None, report.append, False)
    assert not failed, "".join(report)
    variables.update(test.globs)


def run_console(code):
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE
    ):
        done = subprocess.run(
            command.removeprefix("uv run "),
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env={**os.environ, "COLUMNS": "100", "PYTHONUTF8": "1"},
        )
        status = re.search(r"# exits (\d+)", command)
        assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{done.stdout}"
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        matches = not shown.strip() or doctest.OutputChecker().check_output(
            shown, done.stdout, flags
        )
        assert matches, f"$ {command}\nThe page shows:\n{shown}\nIt prints:\n{done.stdout}"


def is_excerpt(code):
    wanted = " ".join(dedent(code).split())
    files = [*(ROOT / "machines").rglob("*.yaml"), *(ROOT / "examples").rglob("*.yaml")]
    return any(wanted in " ".join(file.read_text(encoding="utf-8").split()) for file in files)
