"""Bills the customers once a night, whichever machines start the job."""

import os

import psycopg2
from psycopg2.extensions import cursor as Cursor

NIGHT = "2027-01-01"


def bill(db: Cursor) -> None:
    db.execute("INSERT INTO invoices SELECT id, %s FROM customers", [NIGHT])


def marker_after_effect(db: Cursor) -> None:
    """Broken: a crash after the invoices leaves no sign of them."""
    db.execute("SELECT pg_advisory_lock(1)")
    db.execute("SELECT 1 FROM billed WHERE night = %s", [NIGHT])
    if db.fetchone() is None:
        bill(db)
        db.execute("INSERT INTO billed VALUES (%s)", [NIGHT])


def one_transaction(db: Cursor) -> None:
    """Mended: the marker and the invoices stand or fall together."""
    db.execute("BEGIN")
    db.execute("INSERT INTO billed VALUES (%s) ON CONFLICT DO NOTHING", [NIGHT])
    if db.rowcount == 1:
        bill(db)
    db.execute("COMMIT")


if __name__ == "__main__":
    connection = psycopg2.connect(os.environ["DATABASE_URL"])
    connection.autocommit = True
    job = one_transaction if os.environ.get("MENDED") else marker_after_effect
    job(connection.cursor())
