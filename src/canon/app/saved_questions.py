"""Saved questions, in one SQLite file. They can be changed and deleted, so they are no part of the record."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from canon.core.errors import CanonError, ContractError
from canon.core.private_files import make_folder, new_file
from canon.core.records import Record

_SCHEMA = "CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, description TEXT)"


class Item(Record):
    id: int
    name: str | None
    description: str | None
    """The question or statement."""


@dataclass(frozen=True)
class Items:
    path: Path

    def page(self, limit: int, offset: int) -> tuple[list[Item], int]:
        """Oldest first, with the number of them all."""
        with self._opened() as db:
            rows = db.execute("SELECT * FROM items ORDER BY id LIMIT ? OFFSET ?", (limit, offset))
            return [Item(**row) for row in rows], db.execute("SELECT count(*) FROM items").fetchone()[0]

    def get(self, item_id: int) -> Item:
        return self._one("SELECT * FROM items WHERE id = ?", item_id)

    def add(self, name: str | None, description: str | None) -> Item:
        return self._one("INSERT INTO items (name, description) VALUES (?, ?) RETURNING *", name, description)

    def change(self, item_id: int, name: str | None, description: str | None) -> Item:
        """None leaves a field as it is."""
        fields = "name = coalesce(?, name), description = coalesce(?, description)"
        return self._one(f"UPDATE items SET {fields} WHERE id = ? RETURNING *", name, description, item_id)

    def remove(self, item_id: int) -> Item:
        return self._one("DELETE FROM items WHERE id = ? RETURNING *", item_id)

    def _one(self, statement: str, *values: str | int | None) -> Item:
        with self._opened() as db:
            if rows := db.execute(statement, values).fetchall():
                return Item(**rows[0])
        raise ContractError("unknown_item", f"There is no item {values[-1]}. List the items to find its id.")

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            make_folder(self.path.parent)
            with closing(sqlite3.connect(new_file(self.path), timeout=30)) as db, db:
                db.row_factory = sqlite3.Row
                db.execute(_SCHEMA)
                yield db
        except sqlite3.IntegrityError as error:
            raise ContractError("name_taken", "Another item has that name. Choose a new one.") from error
        except (sqlite3.Error, OSError) as error:
            raise CanonError("store_failed", f"Cannot use the items in {self.path}: {error}.") from error
