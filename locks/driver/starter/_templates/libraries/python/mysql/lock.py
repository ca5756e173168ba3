"""Your lock goes here, in place of this one on pymysql. Let errors and timeouts raise."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import Sequence

import pymysql

from protocol import Config, Grant, Request, serve


class MyLock:
    caps: Sequence[str] = ("connection", "try", "concurrent", "cancel")  # drop what your lock lacks

    def __init__(self, config: Config) -> None:
        self.config = config

    def acquire(self, request: Request) -> Grant | None:
        """Connect, through config.endpoints alone. The lock ends with its connection."""
        (host, port), params = self.config.endpoints[0].split(":"), self.config.params
        db = pymysql.connect(host=host, port=int(port), user=params["user"], database=params["database"], read_timeout=5)

        def ask(query: str, *args: str) -> bool:
            with db.cursor() as cursor:
                cursor.execute(query, args)
                return bool(cursor.fetchall()[0][0])

        def release() -> bool:
            if not db.open:
                return False
            with closing(db):
                return ask("SELECT RELEASE_LOCK(%s)", request.key)

        grant = Grant(check=lambda: db.open and ask("SELECT true"), release=release)
        with ExitStack() as unless_granted:
            unless_granted.enter_context(closing(db))
            taken = request.poll(lambda: grant if ask("SELECT GET_LOCK(%s, 0)", request.key) else None)
            if taken:
                unless_granted.pop_all()
        return taken


if __name__ == "__main__":
    serve(MyLock)
