"""Whether SWI-Prolog is installed, and how to get it."""

import os
import shutil
import sys
from pathlib import Path

from kbengine.errors import SetupError

_MACOS_APPLICATION = Path("/Applications/SWI-Prolog.app")
_INSTALL_LINES = {
    "apt-get": "sudo apt-get install swi-prolog-nox",
    "dnf": "sudo dnf install pl",
    "pacman": "sudo pacman -S swi-prolog",
    "zypper": "sudo zypper install swipl",
}


def prolog_available() -> bool:
    """Whether SWI-Prolog is in one of the places where pyswip looks. Starts nothing."""
    if os.environ.get("LIBSWIPL_PATH") and os.environ.get("SWI_HOME_DIR"):
        return True
    return shutil.which("swipl") is not None or _MACOS_APPLICATION.exists()


def install_line() -> str:
    """The command that installs SWI-Prolog on this platform."""
    if sys.platform == "darwin":
        return "brew install swi-prolog"
    lines = (line for manager, line in _INSTALL_LINES.items() if shutil.which(manager))
    return next(lines, "micromamba install -c conda-forge swi-prolog=9.2.9")


def require_prolog() -> None:
    if os.name != "posix":
        raise SetupError("Running Prolog needs Linux or macOS. On Windows, use WSL.")
    if not prolog_available():
        raise SetupError(f"SWI-Prolog is not installed. Install it with: {install_line()}")
