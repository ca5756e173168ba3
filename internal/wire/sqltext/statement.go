// Package sqltext reads SQL as far as the PostgreSQL and MySQL codecs need to: it names a
// statement, says what it does, and words it and its result without any password.
package sqltext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// MaxValues is how many of a statement's parameters, or of a row's columns, can be shown.
const MaxValues = 100

// Statement is what is kept of some SQL. Its size is bounded, however long that was.
type Statement struct {
	// Name is the first word in upper case, past comments and parentheses. It is empty if there is none.
	Name string
	// Shape is the same for statements that differ only in their values, spacing and comments.
	Shape string
	// Params counts the placeholders.
	Params int
	// Secret says that it may hold or read a password, which its reply could repeat.
	Secret bool
	Effects

	text  string
	holes []hole
}

// hole is a placeholder in a statement's text.
type hole struct {
	start, end int
	param      int // from 0
}

// Parse reads one statement, or several with semicolons between them. It accepts any text.
func Parse(d Dialect, sql string) *Statement {
	p := parser{Statement: &Statement{Secret: MentionsPassword(sql)}, dialect: d, long: len(sql) > traffic.MaxText}
	for k, token := range d.tokens(sql) {
		p.read(k, token)
	}
	p.text, p.Shape = string(p.shown), p.shape.String()
	return p.Statement
}

// Heartbeat reports whether it is what pools send to see that a connection is alive.
func (s *Statement) Heartbeat() bool {
	return s.Shape == "" || strings.EqualFold(strings.TrimSuffix(s.text, ";"), "SELECT 1")
}

// Text returns the statement with the values, which are written as SQL, in place of
// its placeholders. A placeholder stays if its value is missing or empty.
func (s *Statement) Text(values []string) string {
	var text strings.Builder
	done, hiding := 0, false
	for _, h := range s.holes {
		if h.param >= len(values) || values[h.param] == "" {
			continue
		}
		// What follows a hidden value may be its password, as in format('… PASSWORD %L', $2).
		value := values[h.param]
		if hiding = hiding || value == traffic.Hidden; hiding {
			value = traffic.Hidden
		}
		text.WriteString(s.text[done:h.start])
		text.WriteString(value)
		done = h.end
	}
	text.WriteString(s.text[done:])
	return traffic.Clip(text.String(), traffic.MaxText)
}

type parser struct {
	*Statement
	dialect Dialect
	long    bool // The text will not fit, and its columns are yet to be cut.
	shown   []byte
	shape   shape
	gap     bool // A blank has come since the last token.
	depth   int  // of parentheses

	later    bool   // The first statement has ended.
	first    string // the first word of the current statement
	previous string // the word before this one
	hiding   bool   // Values are hidden until the statement ends.
	silent   bool   // Everything is.
}

func (p *parser) read(k kind, token string) {
	switch {
	case k == blank:
		p.gap = !p.silent
	case token == ";":
		p.show(token)
		p.later, p.first, p.previous, p.hiding, p.silent = p.Name != "", "", "", false, false
	case p.silent:
	case k == word:
		p.word(token)
	case k == literal || k == parameter:
		p.value(k, token)
	default:
		switch token {
		case "(":
			p.depth++
		case ")":
			p.depth--
		}
		p.show(token)
		p.shapeName(token)
		p.hiding = p.hiding || p.Secret && MentionsPassword(token)
	}
}

func (p *parser) word(token string) {
	upper := strings.ToUpper(token)
	if p.Name == "" {
		p.Name = traffic.Clip(upper, traffic.MaxName)
	}
	if p.first = cmp.Or(p.first, upper); !p.later {
		p.note(p.dialect, p.first, p.previous, upper)
	}
	if upper == "FROM" && p.first == "SELECT" && p.long && p.depth == 0 && !p.later {
		p.dropColumns()
	}
	p.show(token)
	p.shapeName(upper)
	if namesAccount(p.previous, upper) {
		p.Secret, p.hiding = true, true
	}
	if p.Secret && (upper == "CRYPT" || MentionsPassword(token)) {
		// A password that lacks its quotes looks like any word.
		if p.hiding, p.silent = true, setsPasswords(p.first); p.silent {
			p.gap = true
			p.show(traffic.Hidden)
		}
	}
	p.previous = upper
}

func (p *parser) value(k kind, token string) {
	p.shape.add("?")
	index := p.Params
	if k == parameter {
		if p.Params++; p.dialect == Postgres {
			number, _ := strconv.Atoi(token[1:])
			index = number - 1
		}
	}
	switch p.hiding = p.hiding || p.Secret && holdsPassword(token); {
	case p.full():
	case p.hiding:
		p.show(traffic.Hidden)
	case k == literal:
		p.show(shorten(token))
	case p.show(token) && index >= 0:
		p.holes = append(p.holes, hole{len(p.shown) - len(token), len(p.shown), index})
	}
}

// shapeName leaves out the names that clients make up by counting, as for savepoints.
func (p *parser) shapeName(name string) {
	switch p.first {
	case "SAVEPOINT", "RELEASE", "ROLLBACK", "DEALLOCATE":
		if strings.ContainsAny(name, "0123456789") {
			name = "?"
		}
	}
	p.shape.add(name)
}

// maxShown leaves room for values that are shorter than their placeholders.
const maxShown = 2 * traffic.MaxText

func (p *parser) full() bool { return len(p.shown) >= maxShown }

// show adds a token to the text, and reports whether all of it had room.
func (p *parser) show(token string) bool {
	if p.gap && len(p.shown) > 0 && !p.full() {
		p.shown = append(p.shown, ' ')
	}
	room := min(len(token), maxShown-len(p.shown))
	p.shown, p.gap = append(p.shown, token[:room]...), false
	return room == len(token)
}

// dropColumns cuts a long list of columns, as ORMs write, so that the table and the condition fit.
func (p *parser) dropColumns() {
	const kept = 80
	if p.long = false; len(p.shown) > kept {
		p.shown = append(p.shown[:kept], "…"...)
		p.holes = slices.DeleteFunc(p.holes, func(h hole) bool { return h.end > kept })
	}
}
