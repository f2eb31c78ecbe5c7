"""The manual's examples run and print what it shows, its links lead somewhere, and it leaves nothing out."""

import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import docindex
from docindex.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NEEDS_A_SERVER = re.compile(r"^[^#\n]*((postgres\w*|tcp)://|docindex serve)", re.MULTILINE)
FILE_COMMANDS = {"cat", "cp", "echo", "mkdir", "mv", "printf", "rm"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_the_examples_work(page, command, monkeypatch):
    """In a `console` block, each line of output must be printed too. There, `…` stands for any text."""
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "example"}
    for language, code in BLOCK.findall(page.read_text()):
        if language in ("python", "console"):
            assert not NEEDS_A_SERVER.search(code), "What needs a server is not an example."
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for line, *shown in map(str.splitlines, re.split(r"^\$ ", code.replace("\\\n", ""), flags=re.M)[1:]):
                check_command(line, shown, command)


def check_command(line, shown, command):
    program, *arguments = shlex.split(line, comments=True)
    if program == "docindex" and not re.search(r"[|<>&*$]", re.sub(r"'[^']*'|\"[^\"]*\"", "", line)):
        status, out, err = command(*arguments)
    elif program == "docindex" or program in FILE_COMMANDS:
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, timeout=120)
        status, out, err = done.returncode, done.stdout, done.stderr
    else:
        return
    report = f"$ {line}\n{out}{err}"
    assert bool(status) == any(expected.startswith(("Error:", "Failed:")) for expected in shown), report
    printed = [" ".join(own.split()) for own in (out + err).splitlines()]
    for expected in filter(str.strip, shown):
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in expected.split("…"))
        assert any(re.fullmatch(pattern, own) for own in printed), f"{report}lacks: {expected}"


@each_page
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\(((?!\w+:)[^)\s]+)\)", BLOCK.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], link


def commands_under(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        is_group = hasattr(command, "list_commands")
        yield from commands_under(command, f"{name} ") if is_group else [(prefix + name, command)]


def test_every_command_and_option_is_documented():
    """An option is named under its command's heading, or among those that many commands share."""
    shared, *sections = re.split(r"^### ", (ROOT / "docs/commands.md").read_text(), flags=re.MULTILINE)
    section_of = {name: text for text in sections for name in re.findall(r"`([a-z ]+)`", text.partition("\n")[0])}
    missing = []
    for name, command in [("", get_command(app)), *commands_under(get_command(app))]:
        assert not name or name in section_of
        named = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", shared + section_of.get(name, ""))
        options = [option for parameter in command.params if not parameter.hidden for option in parameter.opts]
        missing += [f"{name} {option}" for option in options if option[0] == "-" and option not in named]
    assert missing == []


def test_every_public_name_and_parameter_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    methods = {name: member for name, member in inspect.getmembers(docindex.Index) if not name.startswith("_")}
    assert [name for name in [*docindex.__all__, *methods] if not re.search(rf"`{name}[`(]", page)] == []
    functions = [member for member in [docindex.Index.__init__, *methods.values()] if callable(member)]
    parameters = {name for function in functions for name in inspect.signature(function).parameters} - {"self"}
    assert parameters - set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", page)))) == set()
