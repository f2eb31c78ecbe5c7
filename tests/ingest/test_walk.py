import os

import pytest

from docindex.formats.options import Options
from docindex.ingest.walk import Folder, Listing


def walk(root, start="", **options):
    listing = Listing()
    Folder(str(root), Options(**options)).walk(start, listing)
    return listing


def make(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


def test_gitignore_files_apply_as_in_git(tmp_path):
    make(
        tmp_path, {".git/HEAD": "", ".gitignore": "*.log\n/docs/build/\n!\n", "docs/x/.gitignore": "!keep.log\n/b.txt"}
    )
    make(tmp_path / "docs", dict.fromkeys(["a.log", "b.txt", "build/c.txt", "x/keep.log", "x/b.txt", "x/y/b.txt"], ""))
    assert walk(tmp_path / "docs").files == ["b.txt", "x/keep.log", "x/y/b.txt"]


def test_a_named_folder_is_walked_although_git_ignores_it(tmp_path):
    make(tmp_path, {".git/HEAD": "", ".gitignore": "site/\n*.key", "site/a.html": "", "site/a.key": ""})
    assert walk(tmp_path / "site").files == ["a.html"]


def test_include_and_exclude(tmp_path):
    make(tmp_path, dict.fromkeys(["a.md", "a.txt", "old/b.md", "new/b.md", "new/~$b.md"], ""))
    assert walk(tmp_path, include=["*.md"], exclude=["old"]).files == ["a.md", "new/b.md"]


@pytest.mark.parametrize(("start", "reason"), [(".env", "hidden"), ("out/a.txt", "named by .gitignore")])
def test_a_path_inside_follows_the_folders_rules(tmp_path, start, reason):
    make(tmp_path, {".gitignore": "out/", ".env": "", "out/a.txt": ""})
    assert walk(tmp_path, start) == Listing(skipped={start: reason})


def test_links_and_pipes_are_not_followed(tmp_path):
    make(tmp_path, {"d/a.txt": "", "secret.txt": ""})
    (tmp_path / "d/back").symlink_to(".")
    (tmp_path / "d/out.txt").symlink_to("../secret.txt")
    os.mkfifo(tmp_path / "d/pipe")
    listing = walk(tmp_path / "d")
    assert (listing.files, list(listing.skipped)) == (["a.txt"], ["out.txt", "pipe"])
