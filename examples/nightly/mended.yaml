title: A nightly job whose effect and marker share a transaction
servers: {db: postgres}
setup: {db: schema.sql}
app:
  env:
    DATABASE_URL: ${db.url}
    MENDED: "yes"
  operation: {run: /usr/bin/python3 nightly.py}
invariants:
  - name: nobody is billed twice
    query: SELECT count(*) <= 3, count(*) FROM invoices
  - name: everybody is billed
    query: SELECT count(*) >= 3 OR ${ok} = 0, count(*) FROM invoices
