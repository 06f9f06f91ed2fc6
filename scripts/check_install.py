"""Install the last commit in every way that we support, outside the checkout, and run the main job.

Needs git, uv, a package index and a POSIX system. As root, the read-only checks run as the user nobody,
who must be able to run the --oldest interpreter.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

Check = tuple[str, Callable[[], None]]
SEARCH = "x,fold,loss\n" + "".join(f"{i // 2},{i % 2},{(i - 4.2) ** 2}\n" for i in range(10))


def run(*command: str | Path, **options: Any) -> str:
    """Return a command's output. It raises CalledProcessError if the command fails."""
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"{what} is {found!r}, and should be {wanted!r}")


def main_job(venv: Path, home: Path, user: str | None = None) -> None:
    """Use the program from an empty folder. The process pool comes first, while the cache may be cold."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "search.csv").write_text(SEARCH)

        def hposcape(line: str) -> Any:
            environment = {"HOME": str(home), "PATH": os.defpath}
            command = [venv / "bin" / "hposcape", *line.split(), "--json"]
            return json.loads(run(*command, cwd=folder, env=environment, user=user))

        compared = hposcape(
            "compare function/branin --optimizers random,bo:rf --budget 20 --seeds 4 --jobs 2"
        )
        expect("the number of runs", compared["runs"], 8)
        regret = compared["optimizers"]["bo:rf"]["final_regret"]
        expect("the type of the regret of bo:rf", type(regret), float)
        found = hposcape(
            "analyze search.csv --params x --metric loss --repeat fold --minimize --report report.html"
        )
        expect("the best configuration", found["best"]["configuration"], {"x": 2})
        expect("the presence of the report", Path(folder, "report.html").exists(), True)
        share = hposcape("reproduce fcnet/protein_structure --tables 9")["figures"][0]["ours"]
        expect("the share of the main effects", round(share, 4), 0.026)


def read_only_job(venv: Path, home: Path) -> None:
    """Run the main job as a user who cannot write to the installation."""
    run("chmod", "-R", "a+rX,a-w", venv)
    try:
        main_job(venv, home, "nobody" if os.geteuid() == 0 else None)
    finally:
        run("chmod", "-R", "u+w", venv)


def install(tool: str, venv: Path, *arguments: str) -> None:
    python = venv / "bin" / "python"
    if tool == "pip":
        run(python, "-m", "pip", "uninstall", "--yes", "hposcape")
        run(python, "-m", "pip", "install", *arguments)
    else:  # copies, since a link would share its permissions with uv's cache
        options = ["--python", str(python), "--link-mode", "copy", "--reinstall-package", "hposcape"]
        run("uv", "pip", "install", *options, *arguments)


def build(root: Path) -> dict[str, str]:
    """Clone the repository and build it. Return what to install, by its kind."""
    clone = root / "clone"
    run("git", "clone", Path(__file__).resolve().parents[1], clone)
    run("uv", "build", "--out-dir", root / "dist", clone)
    (wheel,), (sdist,) = (root / "dist").glob("*.whl"), (root / "dist").glob("*.tar.gz")
    return {"wheel": str(wheel), "sdist": str(sdist), "git URL": f"git+{clone.as_uri()}"}


def source_checks(tool: str, python: str, root: Path, sources: dict[str, str]) -> Iterator[Check]:
    """Install each source in turn into one new environment. The pip one is then made read-only."""
    venv, home = root / tool, root / f"{tool}-home"
    home.mkdir()
    home.chmod(0o777)
    job, manner = (read_only_job, ", read-only") if tool == "pip" else (main_job, "")

    def check(source: str) -> None:
        install(tool, venv, source)
        job(venv, home)

    run("uv", "venv", "--python", python, *["--seed"] * (tool == "pip"), venv)
    version = run(venv / "bin" / "python", "--version").strip()
    for kind, source in sources.items():
        yield f"{tool}, {version}, {kind}{manner}", partial(check, source)
    if tool == "pip":
        yield f"{tool}, {version}, read-only, no home", partial(read_only_job, venv, venv / "no-home")


def lowest_checks(python: str, root: Path, tests: list[str]) -> Iterator[Check]:
    """Install the lowest version of each direct dependency."""
    venv, clone = root / "lowest", root / "clone"
    run("uv", "venv", "--python", python, venv)

    def check() -> None:
        # Named as a requirements file, the project's dependencies are the direct ones.
        needs = ["-r", str(clone / "pyproject.toml"), "--extra", "test"]
        install("uv", venv, "--resolution", "lowest-direct", *needs, str(clone))
        main_job(venv, root)

    def test() -> None:
        run(
            venv / "bin" / "python",
            "-m",
            "pytest",
            "-q",
            "--tb=short",
            "--disable-warnings",
            *tests,
            cwd=clone,
        )

    yield "lowest dependencies", check
    yield "lowest dependencies, tests", test


def passes(name: str, check: Callable[[], None]) -> bool:
    start, fault = time.monotonic(), ""
    try:
        check()
    except subprocess.CalledProcessError as error:
        fault = f"\n{error}\n{error.stdout[-6000:]}{error.stderr[-6000:]}"
    except (AssertionError, OSError) as error:
        fault = f"\n{error}"
    print(f"{'FAILED' if fault else 'ok':8}{name} ({time.monotonic() - start:.0f} s){fault}", flush=True)
    return not fault


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--oldest", default="3.11", help="the Python for pip and the lowest dependencies")
    parser.add_argument("--newest", default="3.13", help="the Python for uv")
    parser.add_argument("--only", choices=["pip", "uv", "lowest"], help="run one group of checks")
    parser.add_argument("tests", nargs="*", default=["tests"], help="what to run on the lowest dependencies")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        sources = build(root)
        groups = {
            "lowest": lowest_checks(options.oldest, root, options.tests),
            "pip": source_checks("pip", options.oldest, root, sources),
            "uv": source_checks("uv", options.newest, root, sources),
        }
        results = [
            passes(*check) for name in groups if options.only in (None, name) for check in groups[name]
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
