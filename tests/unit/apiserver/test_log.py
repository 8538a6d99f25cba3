"""A database is read as it was written, or refused and left alone."""

import contextlib
import random
import sqlite3

import pytest

from minik8s.apiserver.store.log import APPLICATION_ID, Log, Row
from minik8s.runtime.process import FatalError

ROWS = [
    Row(
        number, "things", f"default/{number % 20}", number % 7 == 0, b"%d " % number * number * 9, number / 3, "me", "é"
    )
    for number in range(1, 150)
]
FORMAT_1 = f"""
    PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
    PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;
    CREATE TABLE changes (
        revision INTEGER NOT NULL PRIMARY KEY, resource TEXT NOT NULL, "key" TEXT NOT NULL, deleted INTEGER NOT NULL,
        value BLOB NOT NULL, time FLOAT NOT NULL, user TEXT NOT NULL, actor TEXT NOT NULL
    );
    CREATE TABLE compaction (revision INTEGER NOT NULL);
    INSERT INTO compaction VALUES (0);
"""


def read(path):
    with contextlib.closing(Log(path)) as log:
        return log.read()


@pytest.fixture
def path(tmp_path):
    with contextlib.closing(Log(tmp_path / "db")) as log:
        log.append(ROWS)
    return tmp_path / "db"


def damaged(whole, chance):
    data, place = bytearray(whole), chance.randrange(1, len(whole))
    match chance.choice(["a bit", "a sector", "a page", "the end"]):
        case "a bit":
            data[place] ^= 1 << chance.randrange(8)
        case "a sector":
            data[place & ~511 : (place & ~511) + 512] = bytes(512)
        case "a page":
            data[place & ~4095 : (place & ~4095) + 4096] = chance.randbytes(4096)
        case _:
            del data[place:]
    return data


def test_damage_is_harmless_or_refused(path):
    whole, chance, refusals = path.read_bytes(), random.Random(0), 0
    for number in range(300):
        (copy := path.with_name(f"copy{number}")).write_bytes(data := damaged(whole, chance))
        try:
            assert read(copy) == (0, ROWS)
        except FatalError:
            refusals += 1
            assert copy.read_bytes() == data
        copy.unlink()
    assert refusals > 200


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("DELETE FROM changes WHERE revision = 9", "is damaged: revision 9 is missing"),
        ("UPDATE changes SET key = 'other' WHERE revision = 9", "is damaged: revision 9 does not match its checksum"),
        ("DELETE FROM compaction", "is damaged: a table is not as it was written"),
    ],
)
def test_the_message_says_what_is_damaged(path, edit, message):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(edit)
    with pytest.raises(FatalError, match=message):
        read(path)


def test_format_1_opens_whole_and_gets_checksums(tmp_path):
    with contextlib.closing(sqlite3.connect(path := tmp_path / "db")) as database, database:
        database.executescript(FORMAT_1)
        database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ROWS[:-1])
    with contextlib.closing(Log(path)) as log:
        log.append(ROWS[-1:])
    assert read(path) == (0, ROWS)
