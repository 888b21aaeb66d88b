"""The project's jobs. `nox -l` lists them; `./nox` installs nox first."""

import hashlib
import os
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.sessions = ["conformance", "tests"]
nox.options.reuse_existing_virtualenvs = True
nox.options.default_venv_backend = "venv"

LOCK = Path("requirements.lock")
PYPROJECT = nox.project.load_toml("pyproject.toml")
NODE_PACKAGES = Path("tests/node")
# .ci/run puts the programs here that neither pip nor Debian provides.
TOOLS = Path(".nox/tools").resolve()


def install(session: nox.Session, *groups: str) -> None:
    """Install the project and these dependency groups, unless that is done already."""
    # The jobs start hundreds of processes, which should not each compile the package.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    wanted = hashlib.sha256(
        repr((PYPROJECT, LOCK.read_text(), groups, Path.cwd())).encode()
    ).hexdigest()
    stamp = Path(session.virtualenv.location) / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        packages = nox.project.dependency_groups(PYPROJECT, *groups)
        session.install("--constraint", str(LOCK), "--editable", ".", *packages)
        stamp.write_text(wanted)


def install_node_packages(session: nox.Session) -> None:
    if not shutil.which("npm"):
        session.error("this job needs Node.js and npm")
    session.run(
        "npm", "ci", "--prefix", str(NODE_PACKAGES), "--no-audit", "--no-fund", external=True
    )


def gated_pytest(session: nox.Session, *options: str) -> None:
    """Run pytest under our own gate, so that a skipped or vanished report is not green."""
    folder = f"reports/{session.name}"
    report = f"{folder}/junit.xml"
    session.run(
        "execmatrix", "run", "-o", f"{folder}/results.jsonl", "--report", report, "--",
        "pytest", f"--junitxml={report}", "-n", "auto", "-q", *options, *session.posargs,
    )  # fmt: skip


@nox.session
def conformance(session: nox.Session) -> None:
    """Check the golden files for drift, then run the whole matrix."""
    install(session, "matrix")
    session.run("execmatrix", "fixtures", "check", "fixtures")
    session.run("python", "-m", "scripts.derived", "--check")
    options = ["--participants", "matrix/participants.toml", "--out", "reports/conformance"]
    session.run("execmatrix", "conformance", *options, *session.posargs)


@nox.session
def sabotage(session: nox.Session) -> None:
    """Plant one lie at a time, and see the matrix go red. Options: --sample N, --seed N, --list."""
    install(session, "matrix")
    session.run("python", "-m", "scripts.sabotage", *session.posargs)


@nox.session
def fixtures(session: nox.Session) -> None:
    """Regenerate the golden fixtures, the schemas and the docs' tables."""
    install(session)
    session.run("execmatrix", "fixtures", "generate", "fixtures")
    session.run("python", "-m", "scripts.derived")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests that need only Python."""
    install(session, "test")
    gated_pytest(session, "-m", "not integration")
    session.log("Left out: the tests that need other programs. `nox -s integration` runs them.")


@nox.session(python=["3.11", "3.12", "3.13"])
def pythons(session: nox.Session) -> None:
    """Run those tests on each supported Python."""
    tests(session)


@nox.session
def integration(session: nox.Session) -> None:
    """Run the tests against real tools and a browser. `.ci/install-tools` installs them."""
    install(session, "test")
    install_node_packages(session)
    session.env["PATH"] = os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"]])
    gated_pytest(session, "-m", "integration")


@nox.session
def runners(session: nox.Session) -> None:
    """Hold `run` against ground truth on every real test runner. `--old` takes old releases."""
    install(session, "matrix")
    arguments = [word for word in session.posargs if word != "--old"]
    environment = TOOLS / ("old" if "--old" in session.posargs else "new") / "env"
    script = 'if [ -f "$0" ]; then . "$0"; fi; exec "$@"'
    command = [f"{session.bin}/python", "-m", "scripts.runners", *arguments]
    session.run("sh", "-c", script, str(environment), *command, external=True)


@nox.session
def windows(session: nox.Session) -> None:
    """Run tests/windows on Windows' Python under Wine. `--full` adds the whole matrix."""
    install(session, "test", "lint")
    # The shims' parent and the dishonest producers are POSIX programs.
    posix_only = ["--exclude=hooks/native/", "--exclude=mutants/producer/"]
    cache = "--cache-dir=.mypy_cache/win32"
    session.run("mypy", "--strict", "--platform=win32", cache, *posix_only)
    python = TOOLS / "windows" / "python.exe"
    add = [
        str(TOOLS / "new/bin/uv"), "pip", "install", "--quiet", "--native-tls",
        "--python-platform=windows", "--python-version=3.11",
        f"--target={python.parent}/Lib/site-packages",
    ]  # fmt: skip
    packages = [".", "pytest", "pytest-timeout", "pytest-xdist"]
    fresh = "--reinstall-package=execmatrix"
    session.run(*add, f"--constraint={LOCK}", fresh, *packages, external=True)
    execmatrix = [".ci/wine", str(python), "-m", "execmatrix"]
    options = [word for word in session.posargs if word != "--full"]
    session.run(
        *execmatrix, "run", "-o", "reports/windows/results.jsonl", "--",
        "python", "-m", "pytest", "tests/windows", "-n", "2", "-q", *options, external=True,
    )  # fmt: skip
    if "--full" in session.posargs:
        # jsonschema needs it, and its later releases need a library that Wine 8 lacks.
        session.run(*add, "--no-deps", "rpds-py==0.18.0", external=True)
        options = ["--patience", "120", "--out", "reports/windows/conformance"]
        session.run(*execmatrix, "conformance", *options, external=True)


@nox.session
def mutants(session: nox.Session) -> None:
    """Show rule, case and mutant; fail if a mutant survives or a rule has none."""
    install(session, "test")
    session.run("python", "-m", "execmatrix.harness.mutants.coverage", *session.posargs)


@nox.session
def mutmut(session: nox.Session) -> None:
    """Mutation-test the contract, gate and claims code. Arguments: patterns of mutants' names."""
    install(session, "test", "mutation")
    # mutmut takes a module's name from its path, and knows no source root but src/.
    folder = Path("build/mutmut")
    shutil.rmtree(folder, ignore_errors=True)
    unwanted = shutil.ignore_patterns("__pycache__", "node_modules")
    for source, copy in (("matrix", "src"), ("matrix", "matrix"), ("tests", "tests")):
        shutil.copytree(source, folder / copy, ignore=unwanted)
    shutil.copy("pyproject.toml", folder)
    session.chdir(folder)
    session.run("mutmut", "run", *session.posargs)
    session.run("mutmut", "results")


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, mypy --strict on the source, and the import rules."""
    install(session, "test", "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy", "--strict")
    session.run("lint-imports")


@nox.session(reuse_venv=False)
def wheel(session: nox.Session) -> None:
    """Build the wheel, install it, and run the matrix outside the checkout."""
    folder = Path(session.create_tmp()).resolve()
    session.run(
        "python", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", str(folder), "."
    )
    session.install("--constraint", str(LOCK), *map(str, folder.glob("*.whl")))
    session.chdir(folder)
    session.run("execmatrix", "conformance", "--out", "reports")


@nox.session
def bench(session: nox.Session) -> None:
    """Time whole processes beside their peers. Needs Node.js."""
    install(session, "test", "bench")
    install_node_packages(session)
    peers = ["--prefix", "scripts/bench/peers", "--no-package-lock", "--no-audit", "--no-fund"]
    session.run("npm", "install", *peers, external=True)
    session.run("python", "-m", "scripts.bench", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz every reader with atheris. Arguments: CPU seconds for each, then their names."""
    install(session, "fuzz")
    session.run("python", "-m", "scripts.fuzz", *session.posargs)


@nox.session
def lock(session: nox.Session) -> None:
    """Pin every dependency anew in requirements.lock."""
    session.install("uv")
    groups = [f"--group={group}" for group in PYPROJECT["dependency-groups"]]
    session.run(
        "uv", "pip", "compile", "pyproject.toml", *groups, "--universal", "--python-version=3.11",
        "--upgrade", "--no-header", "--no-annotate", "--quiet", f"--output-file={LOCK}",
    )  # fmt: skip
