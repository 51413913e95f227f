"""The run folder: every finished fit and every trial, so that a rerun goes on where this one stopped."""

import io
import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from automl_imb.errors import InputError, describe, listing
from automl_imb.evaluation.candidate import Candidate, Fit, Recipe
from automl_imb.search.steps import Try
from automl_imb.search.trial import COMPARISON, START, UNTUNED, Trial

FORMAT = 2
FILE = "trials.db"
# The entry of the code table that holds the libraries' versions. No component can have a "+" in its name.
VERSIONS = "+versions"
TABLES = """
CREATE TABLE IF NOT EXISTS run (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS code (component TEXT, digest TEXT, PRIMARY KEY (component));
CREATE TABLE IF NOT EXISTS fits (candidate TEXT, split INTEGER, facts TEXT, data BLOB, PRIMARY KEY (candidate, split));
CREATE TABLE IF NOT EXISTS trials (search INTEGER, candidate TEXT, facts TEXT, PRIMARY KEY (search, candidate));
"""


class RunFolder:
    """Keeps fits and trials for a rerun. It holds no models, so opening one runs no code.

    With no database it keeps nothing.
    """

    def __init__(self, database: sqlite3.Connection | None, notes: list[str]) -> None:
        self._database, self._notes = database, notes

    def fits(self) -> dict[tuple[str, int], Fit]:
        found = {}
        for candidate, split, facts, arrays in self._query("SELECT * FROM fits"):
            seconds, before, after, *idle_makers = json.loads(facts)
            stream = io.BytesIO(arrays)
            fit = Fit(np.load(stream), seconds, tuple(before), tuple(after), idle_makers=tuple(idle_makers))
            found[candidate, split] = replace(fit, own_classes=np.load(stream)) if stream.tell() < len(arrays) else fit
        return found

    def trials(self, search: int) -> list[Try]:
        """The steps that started a search's trials."""
        steps = []
        for (facts,) in self._query("SELECT facts FROM trials WHERE search = ? ORDER BY rowid", search):
            recipe, params, rows, tuner, origin = json.loads(facts)
            tuner = UNTUNED if origin in (START, COMPARISON) else tuner  # The release named one for those too.
            selector, sampler, classifier, *makers = recipe
            steps.append(
                Try(Candidate(Recipe(selector, sampler, classifier, tuple(makers)), params, rows), origin, tuner)
            )
        return steps

    def candidates(self) -> dict[str, Candidate]:
        """Those that any search has tried, by key."""
        searches = (search for (search,) in self._query("SELECT DISTINCT search FROM trials"))
        return {trial.candidate.key: trial.candidate for search in searches for trial in self.trials(search)}

    def keep_only(self, recipes: Collection[Recipe]) -> None:
        """Drop the fits of all other recipes, and those whose candidate was not recorded and so cannot be checked."""
        kept = {key for key, candidate in self.candidates().items() if candidate.recipe in recipes}
        for (key,) in self._query("SELECT DISTINCT candidate FROM fits"):
            if key not in kept:
                self._query("DELETE FROM fits WHERE candidate = ?", key)

    def forget_other_versions(self, versions: Mapping[str, str]) -> None:
        """Drop every fit, if they were made under other versions of the libraries."""
        for (stored,) in self._query("SELECT digest FROM code WHERE component = ?", VERSIONS):
            if changed := [name for name, version in json.loads(stored).items() if versions.get(name) != version]:
                self._query("DELETE FROM fits")
                self._query("DELETE FROM code WHERE component = ?", VERSIONS)
                self._notes.append(f"The run folder was made with another {listing(changed)}, so it was run again.")
        self._write("code", VERSIONS, json.dumps(versions))

    def forget_changed(self, digests: Mapping[str, str]) -> None:
        """Drop the fits of components whose code is not what it was."""
        for name, digest in self._query("SELECT * FROM code"):
            if digests.get(name, digest) != digest:
                self._query("DELETE FROM fits WHERE instr(candidate, ?)", repr(name))
                self._query("DELETE FROM code WHERE component = ?", name)
                self._notes.append(f"The code of {name!r} has changed, so its trials were run again.")
        for pair in digests.items():
            self._write("code", *pair)

    def add_fit(self, key: tuple[str, int], fit: Fit) -> None:
        if self._database:
            arrays = io.BytesIO()
            for array in (fit.scores, fit.own_classes):
                if array is not None:
                    np.save(arrays, array)
            facts = [fit.seconds, fit.before, fit.after, *fit.idle_makers]
            self._write("fits", *key, json.dumps(facts), arrays.getvalue())

    def add_trial(self, search: int, trial: Trial) -> None:
        candidate = trial.candidate
        if self._database and all(
            isinstance(each, bool | int | float | str | None) for each in candidate.params.values()
        ):
            names = [*candidate.recipe[:3], *candidate.recipe.makers]
            facts = [names, dict(candidate.params), candidate.rows, trial.tuner, trial.origin]
            self._write("trials", search, candidate.key, json.dumps(facts))

    def _query(self, query: str, *values: Any) -> list[Any]:
        return self._database.execute(query, values).fetchall() if self._database else []

    def _write(self, table: str, *values: Any) -> None:
        if not self._database:
            return
        try:
            self._database.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(values))})", values)
        except sqlite3.Error as error:
            self._notes.append(f"Later trials could not be written to the run folder: {error}.")
            self._database = None


def lock_folder(folder: str | Path, name: str) -> AbstractContextManager[object]:
    """Make the folder and take a lock in it, which also shows that it can be written."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        return FileLock(Path(folder, name)).acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is using {folder}. Wait for it, or choose another folder.") from error
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Choose another folder.") from error


@contextmanager
def open_run_folder(folder: str | Path | None, identity: Mapping[str, str], notes: list[str]) -> Iterator[RunFolder]:
    """Take the folder for this run alone, after checking that it holds no other search."""
    if folder is None:
        yield RunFolder(None, notes)
        return
    with ExitStack() as stack:
        stack.enter_context(lock_folder(folder, ".trials.lock"))
        try:
            database = sqlite3.connect(Path(folder, FILE), isolation_level=None)
            stack.callback(database.close)
            _claim(database, folder, identity)
        except sqlite3.Error as error:
            raise InputError(f"{folder} cannot be used as a run folder: {describe(error)}. Choose another.") from error
        yield RunFolder(database, notes)


def _claim(database: sqlite3.Connection, folder: str | Path, identity: Mapping[str, str]) -> None:
    if (found := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise InputError(
            f"{folder} has run-folder format {found}, and this release reads {FORMAT}. Upgrade automl-imb."
        )
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not tables <= {"run", "code", "fits", "trials"} or (tables and not found):
        raise sqlite3.DatabaseError(f"{FILE} was not written by automl-imb")
    if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError(f"{FILE} is damaged")
    # One process holds the file, so its log needs no shared memory and works on network drives too.
    pragmas = f"locking_mode = EXCLUSIVE; journal_mode = WAL; synchronous = NORMAL; user_version = {found or FORMAT}"
    database.executescript("".join(f"PRAGMA {each};" for each in pragmas.split(";")) + TABLES)
    earlier = dict(database.execute("SELECT * FROM run"))
    changed = [name for name, value in earlier.items() if identity.get(name) != value]
    if changed and database.execute("SELECT 1 FROM fits").fetchone():
        older = not database.execute("SELECT 1 FROM code WHERE component = ?", [VERSIONS]).fetchone()
        hint = " It is from an earlier release, which may have read the same table otherwise." * older
        raise InputError(
            f"{folder} holds a search that differs from this one in {listing(changed)}.{hint} "
            "Choose another folder, or delete that one to start afresh."
        )
    with database:
        database.execute("BEGIN")
        database.execute(f"PRAGMA user_version = {FORMAT}")  # Only now, so that a refused folder stays as it was.
        if changed:
            database.execute("DELETE FROM trials")
        database.executemany("INSERT OR REPLACE INTO run VALUES (?, ?)", identity.items())
