title: The shop buys again when the reply to its COMMIT is lost
servers: {cache: redis, db: postgres}
setup: {db: plenty.sql}
app:
  start: exec ./shop
  env:
    CHECKOUT: ${checkout}
    PORT: ${port}
    REDIS_URL: ${cache.url}
    DB_DRIVER: pgx
    DATABASE_URL: ${db.url}
    LOCK_TTL: ${ttl}
  operation: {http: POST /buy}
invariants:
  - name: one order for each purchase
    server: db
    query: SELECT count(*) BETWEEN ${ok} AND ${ok} + ${unknown}, count(*) FROM orders
params: {ttl: 500ms, checkout: retry}
