title: A nightly job that marks itself done after its effect
servers: {db: postgres}
setup: {db: schema.sql}
app:
  env:
    DATABASE_URL: ${db.url}
  operation: {run: /usr/bin/python3 nightly.py}
invariants:
  - name: nobody is billed twice
    query: SELECT count(*) <= 3, count(*) FROM invoices
  - name: everybody is billed
    query: SELECT count(*) >= 3 OR ${ok} = 0, count(*) FROM invoices
