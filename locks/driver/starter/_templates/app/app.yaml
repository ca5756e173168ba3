title: Two instances of the shop sell the last item
servers: {cache: redis}        # name: backend. Add others, such as db: postgres.
setup: {cache: setup.redis}    # SQL, or Redis commands. Each trial starts from this state.
app:
  start: python3 shop.py       # It is ready once ${port} accepts.
  env:                         # It gets little else of your environment.
    PORT: ${port}
    REDIS_ADDRESS: ${cache.address}   # also .url, .host, .port, .user and .database
    LOCK_TTL_MS: ${ttl_ms}
    MENDED: ${mended}
  operation: {http: POST /buy} # 2xx is ok, 4xx failed, and anything else unknown.
invariants:                    # Each must give true once all is quiet.
  - name: never oversold
    server: cache
    query: return tonumber(redis.call('GET', 'sold')) <= 1
params: {ttl: 500ms, mended: "no"}
