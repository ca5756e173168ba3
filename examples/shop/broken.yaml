title: Two instances of the shop sell the last item
servers: {cache: redis, db: postgres}
setup: {db: schema.sql}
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
  - name: never oversold
    server: db
    query: SELECT count(*) <= 1, count(*) FROM orders
params: {ttl: 500ms, checkout: unlock-before-commit}
