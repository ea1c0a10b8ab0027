"""Checking that the SQL views are still those that the migrations made."""

from functools import cache

import duckdb

from canon.store.database import MIGRATIONS, Connection


def changed_views(db: Connection, version: int) -> list[str]:
    """Versions of DuckDB spell one definition in several ways, so a view spelt otherwise is judged by its rows."""
    defined = _definitions(db)
    return [
        name for name, query in _declared(version).items() if defined.get(name) != query and _differs(db, name, query)
    ]


@cache
def _declared(version: int) -> dict[str, str]:
    with duckdb.connect() as db:
        db.execute("".join(MIGRATIONS[:version]))
        return _definitions(db)


def _definitions(db: Connection) -> dict[str, str]:
    rows = db.execute(
        "SELECT view_name, sql FROM duckdb_views() "
        "WHERE NOT internal AND database_name = current_database() AND schema_name = 'main'"
    ).fetchall()
    return {name: sql.partition(" AS ")[2].rstrip("; \n").replace("TIMESTAMP_US", "TIMESTAMP") for name, sql in rows}


def _differs(db: Connection, name: str, query: str) -> bool:
    try:
        (stored,), (declared,) = (
            db.execute(f"SELECT count(*), sum(hash(row)) FROM ({source}) AS row").fetchall()
            for source in (f"FROM {name}", query)
        )
    except duckdb.Error:
        return True
    return bool(stored != declared)
