"""Your lock goes here, in place of this one on psycopg2. Let errors and timeouts raise."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import Sequence

import psycopg2

from protocol import Config, Grant, Request, serve


class MyLock:
    caps: Sequence[str] = ("connection", "try", "concurrent", "cancel")  # drop what your lock lacks

    def __init__(self, config: Config) -> None:
        self.config = config

    def acquire(self, request: Request) -> Grant | None:
        """Connect, through config.endpoints alone. The lock ends with its connection."""
        (host, port), params = self.config.endpoints[0].split(":"), self.config.params
        db = psycopg2.connect(host=host, port=int(port), user=params["user"], database=params["database"], connect_timeout=5)

        def ask(query: str, *args: str) -> bool:
            with db.cursor() as cursor:
                cursor.execute(query, args)
                return bool(cursor.fetchall()[0][0])

        def release() -> bool:
            if db.closed:
                return False
            with closing(db):
                db.rollback()
                return True

        grant = Grant(check=lambda: not db.closed and ask("SELECT true"), release=release)
        with ExitStack() as unless_granted:
            unless_granted.enter_context(closing(db))
            taken = request.poll(lambda: grant if ask("SELECT pg_try_advisory_xact_lock(hashtext(%s))", request.key) else None)
            if taken:
                unless_granted.pop_all()
        return taken


if __name__ == "__main__":
    serve(MyLock)
