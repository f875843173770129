"""Each page's examples run, top to bottom, in an empty folder.

`python` blocks share one namespace. In `sh` blocks, the `trustsim` commands run. A block whose
first line is a comment with a file name, such as `# mine.toml`, is saved as that file.
"""

import io
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest

import trustsim
from scenarios.attacks.profiles import PROFILES
from scenarios.market.behaviours import BEHAVIOURS
from trustsim.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
WITH_EXAMPLES = [page for page in PAGES if re.search(r"```(python|sh)\n", page.read_text("utf-8"))]


@pytest.fixture
def registries_restored():
    registries = (trustsim.POLICIES, PROFILES, BEHAVIOURS)
    before = [dict(registry) for registry in registries]
    yield
    for registry, entries in zip(registries, before, strict=True):
        registry.clear()
        registry.update(entries)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
@pytest.mark.usefixtures("registries_restored")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRUSTSIM_DATA", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if file := re.match(r"# ([\w-]+\.\w+)\n", code):
            Path(file[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in re.findall(r"^trustsim .*", code.replace("\\\n", ""), re.MULTILINE):
                command, _, script = line.partition(" < ")
                typed = Path(script).read_text() if script else ""
                monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
                monkeypatch.setattr(sys, "argv", shlex.split(command, comments=True))
                with pytest.raises(SystemExit) as ended:
                    main()
                assert ended.value.code == 0, line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in LINK.findall(page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
