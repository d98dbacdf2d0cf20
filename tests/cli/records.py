"""Records, as Python's own SQLite reads them."""

import sqlite3
from contextlib import closing

from cards import wait_until


def query(path, sql):
    with closing(sqlite3.connect(path, timeout=60)) as database:
        return [row[0] if len(row) == 1 else row for row in database.execute(sql)]


def wait_for_rows(path, rows, count=1):
    """Waits until a record that is being written has `count` of `rows`: a table, perhaps with a condition."""

    def has_them():
        try:
            return path.exists() and query(path, f"SELECT count(*) FROM {rows}")[0] >= count
        except sqlite3.OperationalError:  # it has no tables yet
            return False

    wait_until(has_them)


def kinds(figures):
    return [finding["kind"] for finding in figures["findings"]]
