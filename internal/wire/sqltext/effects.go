package sqltext

// Effects is what a statement does, as far as its words tell. That decides which errors it
// can meet. Of several statements only the first counts, since an error there skips the rest.
type Effects struct {
	// Runs says that it is a query or a change of rows, which can be interrupted.
	Runs bool
	// Waits says that it waits for locks on rows or tables.
	Waits bool
	// WaitsByName says that it waits for an advisory or a named lock.
	WaitsByName bool
	// Changes says that it changes rows.
	Changes bool
	// Write names what a read-only server would refuse, such as "SELECT FOR UPDATE".
	Write string
	// Commits says that it ends the transaction, even if it fails.
	Commits bool
	// Isolates says that it asks for REPEATABLE READ or SERIALIZABLE.
	Isolates bool
}

// note takes in one word of the statement that begins with first.
func (e *Effects) note(d Dialect, first, previous, word string) {
	// MariaDB's SET STATEMENT … FOR does what the statement after it does.
	if previous == "" || first == "SET" && previous == "FOR" && !e.Runs {
		e.begin(d, word)
		return
	}
	switch word {
	case "INSERT", "UPDATE", "DELETE", "MERGE":
		switch {
		case !e.Runs || e.Changes:
		case previous == "FOR":
			e.Waits, e.Write = true, "SELECT FOR UPDATE"
		case previous == "KEY":
			e.Waits, e.Write = true, "SELECT FOR NO KEY UPDATE"
		case first == "WITH":
			e.change("SELECT") // PostgreSQL names the outer statement, which as a rule is this.
		}
	case "SHARE":
		e.Waits = e.Waits || e.Runs && (previous == "FOR" || previous == "KEY" || previous == "IN")
	case "NOWAIT", "LOCKED":
		e.Waits = e.Changes
	case "GET_LOCK", "PG_ADVISORY_LOCK", "PG_ADVISORY_LOCK_SHARED", "PG_ADVISORY_XACT_LOCK", "PG_ADVISORY_XACT_LOCK_SHARED":
		e.WaitsByName = e.Runs
	case "SERIALIZABLE", "REPEATABLE":
		e.Isolates = true
	case "TRANSACTION":
		e.Commits = e.Commits || previous == "PREPARE"
	}
}

func (e *Effects) begin(d Dialect, word string) {
	switch word {
	case "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE":
		e.change(word)
	case "SELECT", "WITH", "VALUES", "TABLE", "CALL", "DO", "COPY", "LOAD", "FETCH":
		e.Runs = true
	case "LOCK":
		// MySQL commits before it locks tables, so an error there does not mean that nothing was done.
		e.Runs, e.Waits = d == Postgres, d == Postgres
	case "COMMIT", "END":
		e.Commits = true
	}
}

func (e *Effects) change(verb string) { e.Runs, e.Waits, e.Changes, e.Write = true, true, true, verb }
