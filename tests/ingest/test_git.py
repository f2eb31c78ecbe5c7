"""A walk gives the files that the real `git` lists."""

import os
import random
import subprocess

import pytest

from tests.ingest.test_walk import make, walk
from tests.programs import find_program

FOLDERS = ["a", "b", "build", "data", "Docs", "a b", "é"]
FILES = ["a.md", "b.md", "C.MD", "a.txt", "ab", "build", "README.md", "x y", "z ", "#n", "!n", "[a]", "é.md", "Icon"]
GLOBS = ["*", "*", "**", "*.md", "*.txt", "a*", "?", "??", "[ab]", "[!a]*", "[a-c].md", "[[:upper:]]*", "*a*", "[a"]
GLOBS += [r"\#n", r"\!n", r"\[a]", r"z\ ", "ab  ", "ab\\", "Icon\r", "?.md", "***", "", "docs", "c.md"]
ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}


def git(folder, *arguments):
    command = [find_program("git"), "--literal-pathspecs", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    return subprocess.run([*command, *arguments], cwd=folder, env=ENVIRONMENT, capture_output=True, check=True).stdout


def listed_by_git(folder):
    """Git lists a repository within another as one entry, which stands for what Git lists in there."""
    found = set()
    for path in os.fsdecode(git(folder, "ls-files", "-zco", "--exclude-standard")).split("\0")[:-1]:
        if (folder / path).is_dir():
            found |= {f"{path.rstrip('/')}/{inner}" for inner in listed_by_git(folder / path)}
        elif "/." not in f"/{path}" and not (folder / path).is_symlink():
            found.add(path)
    return found


def some_patterns(chance):
    def pattern():
        parts = [
            chance.choice(chance.choice([FOLDERS, FILES, GLOBS, GLOBS])) for _ in range(chance.choice([1, 1, 2, 3]))
        ]
        return chance.choice(["", "", "!", "!", "/", "!/"]) + "/".join(parts) + chance.choice(["", "", "", "/"])

    return chance.choice(["\n", "\r\n"]).join(pattern() for _ in range(chance.randrange(8)))


def grow(folder, chance, depth):
    """Fill a folder with files, folders and perhaps a .gitignore, and return the files."""
    folder.mkdir(exist_ok=True)
    files = [folder / name for name in chance.sample(FILES, 5)]
    for file in files:
        file.touch()
    if chance.random() < 0.6:
        (folder / ".gitignore").write_bytes(some_patterns(chance).encode())
    for name in chance.sample(FOLDERS, depth):
        if not (folder / name).exists():
            files += grow(folder / name, chance, depth - 1)
    return files


def grow_repository(folder, chance, depth):
    files = grow(folder, chance, depth)
    git(folder, "init", f"--object-format={chance.choice(['sha1', 'sha256'])}")
    git(folder, "config", "core.ignorecase", chance.choice(["true", "false", "false"]))
    git(folder, "-c", f"index.version={chance.choice([2, 4])}", "add", "-f", *chance.sample(files, len(files) // 8 + 1))
    make(folder, {".git/info/exclude": some_patterns(chance)})


@pytest.mark.parametrize("seed", range(40))
def test_generated_trees(tmp_path, seed):
    chance = random.Random(seed)
    grow_repository(tmp_path, chance, 3)
    grow_repository(tmp_path / "nested", chance, 1)
    expected = listed_by_git(tmp_path)
    assert set(walk(tmp_path).files) == expected
    for folder in {path.partition("/")[0] for path in expected if "/" in path}:
        assert set(walk(tmp_path, folder).files) == {path for path in expected if path.startswith(f"{folder}/")}


@pytest.mark.parametrize(
    ("ignores", "expected"),
    [
        ({".gitignore": "*\n!*/\n!*.md"}, {"README.md", "build/a.md"}),
        ({".gitignore": "sub/**\n!sub/README.md"}, {"README.md"}),
        ({".gitignore": "*.env\nbuild", "sub/.gitignore": "!build"}, {"README.md", "a.txt", "build/a.md"}),
        ({".git/info/exclude": "\ufeff*.md\n*.env", ".gitignore": "!README.md"}, {"README.md", "a.txt"}),
    ],
)
def test_a_folder_in_a_checkout_has_the_rules_from_above(tmp_path, ignores, expected):
    git(tmp_path, "init")
    make(tmp_path, ignores)
    make(tmp_path / "sub", dict.fromkeys(["README.md", "a.txt", "build/a.md", "build/x.env"], ""))
    assert set(walk(tmp_path / "sub").files) == listed_by_git(tmp_path / "sub") == expected


def test_a_worktree_shares_the_excludes_and_has_its_own_tracked_files(tmp_path):
    main, tree = tmp_path / "main", tmp_path / "tree"
    make(main, {"a.txt": "", "rules": "a.txt"})
    git(main, "init")
    git(main, "add", ".")
    git(main, "commit", "-m", "start")
    git(main, "worktree", "add", tree)
    make(main, {".git/info/exclude": "*.log"})
    make(tree, {"kept.log": "", "other.log": ""})
    (tree / ".gitignore").symlink_to("rules")
    git(tree, "rm", "--cached", "a.txt")
    git(tree, "add", "-f", "kept.log")
    assert set(walk(tree).files) == listed_by_git(tree) == {"a.txt", "kept.log", "rules"}


def test_what_the_local_excludes_leave_out_is_named_and_can_be_included_by_name(tmp_path):
    git(tmp_path, "init")
    make(tmp_path, {".git/info/exclude": "mine.md", "mine.md": "", "a.md": ""})
    assert walk(tmp_path, include=["*.md"]).skipped == {"mine.md": "named by .git/info/exclude"}
    assert walk(tmp_path, include=["*.md", "mine.md"]).files == ["a.md", "mine.md"]


@pytest.mark.parametrize(("name", "content"), [("index", "DIRC\0\0"), ("index", "other"), ("config", "[core")])
def test_a_damaged_repository_is_reported_and_nothing_is_guessed(tmp_path, name, content):
    git(tmp_path, "init")
    make(tmp_path, {f".git/{name}": content, ".gitignore": "*.log", "a.log": ""})
    listing = walk(tmp_path)
    assert listing.files == [] and f"{name} cannot be read" in listing.unreadable[""]
