"""`nox` runs the checks that every change must pass. `nox -l` lists the longer sessions."""

import nox

nox.options.sessions = ["checks"]
nox.options.reuse_venv = "yes"

# Only what is imported gets compiled, once. One thread each, since tests run side by side.
ENVIRONMENT = {"PYTHONDONTWRITEBYTECODE": None, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@nox.session
def checks(session: nox.Session) -> None:
    """Lint, types, import layers and tests."""
    _install(session, "nox")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")
    session.run("pytest", "-n", "auto", "--dist", "loadfile", *session.posargs)


@nox.session
def browser(session: nox.Session) -> None:
    """Find a run and its report in the MLflow UI. Needs Chromium on PATH."""
    _marked(session, "playwright")


@nox.session
def cluster(session: nox.Session) -> None:
    """Sweep through joblib and Slurm to an MLflow server on PostgreSQL. See docs/sweeps.md."""
    _marked(session, "psycopg2-binary")


@nox.session(python=["3.11", "3.13"])
def install(session: nox.Session) -> None:
    """Run every command from a wheel and from a git URL, outside the checkout."""
    session.env.update(ENVIRONMENT)
    session.install("--no-compile", "hatchling", "numpy", "pandas", "pytest", "requests")
    session.run("pytest", "-m", "install", "tests/test_install.py", *session.posargs)


@nox.session
def probes(session: nox.Session) -> None:
    """The tests that attach kernel probes, one at a time. Needs root."""
    _marked(session)


@nox.session
def slow(session: nox.Session) -> None:
    """The tests that take too long for every change, such as each study and each fault."""
    _marked(session)


def _marked(session: nox.Session, *packages: str) -> None:
    _install(session, *packages)
    session.run("pytest", "-m", session.name, *session.posargs)


def _install(session: nox.Session, *packages: str) -> None:
    session.env.update(ENVIRONMENT)
    session.install("--no-compile", "-e", ".[dev,slurm]", *packages)
