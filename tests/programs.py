"""The programs that tests need beside Python. `python -m tests.programs` installs those that are missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

DEBIAN_PACKAGES = {"initdb": "postgresql", "pgbouncer": "pgbouncer", "git": "git"}
DEBIAN_PACKAGES |= {"tesseract": "tesseract-ocr"}
DEBIAN_PACKAGES |= {name: name for name in ("chromium-headless-shell", "firefox-esr", "nginx", "openssl")}


def find_program(name: str) -> str:
    if program := _which(name):
        return os.path.realpath(program)
    raise FileNotFoundError(f"{name} is not installed. Run `make test`, which installs it.")


def _which(name: str) -> str | None:
    """Look on PATH, where pg_config says, and where Debian installs."""
    folders = [*os.get_exec_path(), "/usr/sbin"]
    if shutil.which("pg_config"):
        folders.append(subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip())
    folders += sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join(folders))


def _missing_packages() -> list[str]:
    return [package for program, package in DEBIAN_PACKAGES.items() if not _which(program)]


def _install(packages: list[str]) -> None:
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"])
    subprocess.run([*apt, "install", "--no-install-recommends", *packages])


if __name__ == "__main__":
    if (missing := _missing_packages()) and shutil.which("apt-get"):
        print(f"Installing {', '.join(missing)}, which the tests need", flush=True)
        _install(missing)
    if missing := _missing_packages():
        sys.exit(f"Could not install {', '.join(missing)}. Install with your package manager, and put on PATH.")
