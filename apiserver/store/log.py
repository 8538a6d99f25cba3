"""The log on disk: one SQLite table with a row for every change."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, NoResultFound

from minik8s.runtime.process import FatalError

FORMAT = 2
"""Format 1 had no checksums."""
APPLICATION_ID = int.from_bytes(b"mk8s")

_tables = sql.MetaData()
_changes = sql.Table(
    "changes",
    _tables,
    sql.Column("revision", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("resource", sql.Text, nullable=False),
    sql.Column("key", sql.Text, nullable=False),
    sql.Column("deleted", sql.Integer, nullable=False),
    sql.Column("value", sql.LargeBinary, nullable=False),
    sql.Column("time", sql.Float, nullable=False),
    sql.Column("user", sql.Text, nullable=False),
    sql.Column("actor", sql.Text, nullable=False),
    sql.Column("checksum", sql.Integer),
)
_compaction = sql.Table("compaction", _tables, sql.Column("revision", sql.Integer, nullable=False))


class Row(NamedTuple):
    revision: int
    resource: str
    key: str
    deleted: bool
    value: bytes
    """The object as JSON, without its apiVersion and kind. For a deletion, its last state."""
    time: float
    user: str
    actor: str

    def checksum(self) -> int:
        """SQLite checks its own structure, but would not notice a changed byte in a value."""
        revision, resource, key, deleted, value, time, user, actor = self
        return zlib.crc32(
            value, zlib.crc32(f"{revision} {resource} {key} {deleted:d} {time:f} {user} {actor}".encode())
        )


class LogError(Exception):
    """Nothing of the failed operation was written."""


class Log:
    """Holds the file's lock for as long as it is open, so a second server is refused."""

    def __init__(self, path: Path) -> None:
        self._path = path
        engine = sql.create_engine("sqlite://", creator=self._connect, poolclass=sql.NullPool)
        self._insert = str(_changes.insert().compile(engine))
        with self._opening(), contextlib.ExitStack() as on_failure:
            self._connection = on_failure.enter_context(engine.connect())
            self._prepare()
            on_failure.pop_all()

    def _connect(self) -> sqlite3.Connection:
        with contextlib.suppress(FileExistsError):  # it will hold Secrets
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        # The wait is for a server that was just killed, and whose lock the system has yet to release.
        connection = sqlite3.connect(self._path, timeout=1, isolation_level="IMMEDIATE")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection

    def _prepare(self) -> None:
        found = self._format() if sql.inspect(self._connection).get_table_names() else None
        if found is None:
            self._pragma("auto_vacuum = INCREMENTAL")
        for setting in ("journal_mode = WAL", "synchronous = FULL", "journal_size_limit = 8388608"):
            self._pragma(setting)
        self._connection.exec_driver_sql("BEGIN EXCLUSIVE")
        if found is None:
            self._pragma(f"application_id = {APPLICATION_ID}")
            _tables.create_all(self._connection)
            self._connection.execute(_compaction.insert().values(revision=0))
        elif found == 1:
            self._add_checksums()
        if found != FORMAT:
            self._pragma(f"user_version = {FORMAT}")
        self._connection.commit()

    def _pragma(self, text: str) -> Any:
        result = self._connection.exec_driver_sql(f"PRAGMA {text}")
        return result.scalar() if result.returns_rows else None

    def _format(self) -> int:
        """That of a file that is ours, whole and not too new."""
        if self._pragma("application_id") != APPLICATION_ID:
            raise FatalError(f"{self._path} is not a minik8s database")
        if not 1 <= (found := int(self._pragma("user_version"))) <= FORMAT:
            raise FatalError(
                f"{self._path} has format {found}, and this minik8s reads format {FORMAT}: upgrade minik8s"
            )
        if (verdict := self._pragma("quick_check(1)")) != "ok":
            raise self._damaged(verdict.splitlines()[-1])
        return found

    def _add_checksums(self) -> None:
        self._connection.exec_driver_sql("ALTER TABLE changes ADD COLUMN checksum INTEGER")
        if sums := [{"number": row.revision, "checksum": row.checksum()} for row, _ in self._rows()]:
            self._connection.execute(_changes.update().where(_changes.c.revision == sql.bindparam("number")), sums)

    def _damaged(self, how: str) -> FatalError:
        advice = "It is left as it is: put back a copy, or move it away to start an empty cluster."
        return FatalError(f"{self._path} is damaged: {how}. {advice}")

    @contextlib.contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FatalError(f"cannot open {self._path}: {error.strerror}") from error
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise FatalError(f"{self._path} is in use by another API server") from error
            raise FatalError(f"cannot read {self._path}: {error.orig}") from error
        except (TypeError, ValueError, NoResultFound) as error:
            raise self._damaged("a table is not as it was written") from error

    def _rows(self) -> list[tuple[Row, int]]:
        stored = self._connection.execute(_changes.select().order_by("revision"))
        return [(Row(*fields), checksum) for *fields, checksum in stored]

    def read(self) -> tuple[int, list[Row]]:
        """The revision up to which history was compacted, and all rows in order."""
        with self._opening(), self._connection.begin():
            compacted = reached = self._connection.execute(_compaction.select()).scalar_one()
            stored = self._rows()
            for row, checksum in stored:
                if row.checksum() != checksum:
                    raise self._damaged(f"revision {row.revision} does not match its checksum")
                if row.revision > compacted and row.revision != (reached := reached + 1):
                    raise self._damaged(f"revision {reached} is missing")
            return compacted, [row for row, _ in stored]

    def append(self, rows: Sequence[Row]) -> None:
        """On return the rows are on disk."""
        with self._writing():
            self._connection.exec_driver_sql(self._insert, [(*row, row.checksum()) for row in rows])

    def compact(self, up_to: int, obsolete: Sequence[int]) -> None:
        """Removes rows that no current object needs, and gives their space back."""
        with self._writing():
            self._connection.execute(_compaction.update().values(revision=up_to))
            if obsolete:
                removal = _changes.delete().where(_changes.c.revision == sql.bindparam("obsolete"))
                self._connection.execute(removal, [{"obsolete": revision} for revision in obsolete])
        with self._writing():
            # Only a script runs this pragma to its end; as a statement it frees one page.
            self._connection.connection.executescript("PRAGMA incremental_vacuum")

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        if self._connection.closed:  # a request that outlived the shutdown: it fails, unacknowledged
            raise LogError("the server is shutting down")
        try:
            with self._connection.begin():
                yield
        except (DBAPIError, sqlite3.Error) as error:
            raise LogError(str(getattr(error, "orig", error))) from error

    def close(self) -> None:
        self._connection.close()
