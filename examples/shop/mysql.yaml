title: Two instances of the shop sell the last item, on MySQL
servers: {cache: redis, db: mysql}
setup: {db: schema.sql}
app:
  start: exec ./shop
  env:
    CHECKOUT: ${checkout}
    PORT: ${port}
    REDIS_URL: ${cache.url}
    DB_DRIVER: mysql
    DATABASE_URL: ${db.user}@tcp(${db.address})/${db.database}
    LOCK_TTL: ${ttl}
  operation: {http: POST /buy}
invariants:
  - name: never oversold
    server: db
    query: SELECT count(*) <= 1, count(*) FROM orders
params: {ttl: 500ms, checkout: unlock-before-commit}
