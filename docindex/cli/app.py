"""The `docindex` command: its subcommands, and how each way of ending becomes an exit status."""

import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_group

from docindex import __version__
from docindex.cli import discard_output, windows
from docindex.cli.options import Db
from docindex.cli.terminal import notice
from docindex.errors import DocindexError, with_notes

PARTLY_DONE, NOTHING_DONE = 1, 2

_MODULES = {
    "add": ["add", "sync", "remove"],
    "embed": ["embed"],
    "search": ["query", "similar", "duplicates", "synonyms"],
    "clusters": ["cluster"],
    "show": ["show", "list", "sources", "terms", "stats"],
    "evaluate": ["evaluate"],
    "upkeep": ["init", "check", "optimize", "reindex", "upgrade", "copy", "export"],
    "serve": ["serve"],
    "mcp": ["mcp"],
}
COMMANDS = {command: module for module, commands in _MODULES.items() for command in commands}
"""Each command, in the order of the help, and the module whose `app` has it. Only the one in use is imported."""


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in COMMANDS:
            return _commands_of(COMMANDS[cmd_name]).commands[cmd_name]
        if not ctx.resilient_parsing and (near := get_close_matches(cmd_name, COMMANDS, 1)):
            ctx.fail(f"No such command '{cmd_name}'. Did you mean '{near[0]}'?")
        return None

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                if not isinstance(sys.exception(), KeyboardInterrupt):  # It may have been waiting for the reader.
                    sys.stdout.flush()
        except OSError as error:  # A reader such as `head` may have closed the pipe, which Typer would call a failure.
            if not windows.is_closed_pipe(error):
                raise
            discard_output()
            return 0


@cache
def _commands_of(module: str) -> TyperGroup:
    commands: typer.Typer = import_module(f"docindex.cli.{module}").app
    commands.rich_markup_mode = None
    return get_group(commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"docindex {__version__}")
        raise typer.Exit


_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
app = typer.Typer(cls=_Commands, rich_markup_mode=None, context_settings=_HELP)


@app.callback(epilog='Start with: docindex add FOLDER && docindex query "some words"')
def _docindex(
    db: Db = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", is_eager=True, callback=_print_version)
    ] = False,
) -> None:
    """Search, similar documents and clusters in an ordinary SQLite or Postgres database."""


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status. With DOCINDEX_DEBUG set, errors keep their tracebacks."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # The process was started with it closed.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=windows.pipe_encoding(), errors="backslashreplace")
    try:
        status = get_command(app).main(arguments or ["--help"], "docindex", standalone_mode=False)
    except SystemExit as ending:  # Shell completion ends so.
        return int(ending.code or 0)
    except Exception as error:
        if os.environ.get("DOCINDEX_DEBUG"):
            raise
        notice(_explain(error))
        try:
            sys.stdout.flush()
        except OSError:
            discard_output()
        return NOTHING_DONE
    return status if isinstance(status, int) else 0


def _explain(error: Exception) -> str:
    cause = _cause(error)
    return cause.partition("\nSee: ")[0] if cause.startswith("Usage: ") else f"Error: {cause}"  # A group's own help.


def _cause(error: Exception) -> str:
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        return f"{error.format_message()}\nSee: {context.command_path if context else 'docindex'} --help"
    if isinstance(error, DocindexError):
        return with_notes(error)
    if isinstance(error, typer.Abort):
        return "Stopped without an answer."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or ask for less at a time."
    cause = str(error).partition("\n")[0]
    return f"Unexpected {type(error).__name__}: {cause}\nSet DOCINDEX_DEBUG=1 to see where, and please report it."
