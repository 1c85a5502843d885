"""Install a lock file and this checkout into the running interpreter's environment.

The lock files forbid source distributions, so a missing wheel fails at once instead of compiling.
This script adds which Python to use.
"""

import compileall
import re
import subprocess
import sys
from pathlib import Path

SOURCE_DIRECTORIES = ("harness", "python")


def install(lock_file: str) -> int:
    """Run pip on `lock_file` and return its exit code."""
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "-r", lock_file, "-e", "."]
    command = [sys.executable, "-m", "pip", "install", *options]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    sys.stderr.write(result.stderr)
    supported_version = Path(".python-version").read_text(encoding="utf-8").strip()
    running_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    missing = re.search(r"No matching distribution found for (\S+)", result.stderr)
    is_offline = "Retrying" in result.stderr
    if missing and not is_offline and running_version != supported_version:
        sys.stderr.write(
            f"{missing[1]} has no wheel for Python {running_version} on this platform. "
            f"Use Python {supported_version}: make PYTHON=python{supported_version}\n"
        )
    # pip compiles the libraries but not an editable install, and a read-only checkout or
    # PYTHONDONTWRITEBYTECODE would have every command compile it again.
    for directory in SOURCE_DIRECTORIES:
        compileall.compile_dir(directory, quiet=2)
    return result.returncode


if __name__ == "__main__":
    sys.exit(install(sys.argv[1]))
