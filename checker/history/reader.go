package history

import (
	"bufio"
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	json "github.com/goccy/go-json"
)

// MaxLine is the length in bytes of the longest line that a Reader accepts.
const MaxLine = 1 << 20

// ErrEncoding refuses text in another encoding, and binary files.
var ErrEncoding = errors.New("this is not UTF-8 text: save the file as UTF-8, and unpack it if it is compressed")

// Reader reads a history one event at a time. Its errors name the line.
//
// A history whose first event is not Start is a converted log. Of such a log, an
// event that the checker would skip or misread is an error.
type Reader struct {
	in      *bufio.Reader
	header  Header
	line    int64
	offset  int64 // in bytes
	cut     int64
	plain   wireEvent[string]
	loose   wireEvent[name]
	isLoose bool // some line has written a name as a number
	times   timebase

	lastEvent int64         // its line
	converted *convertedLog // nil for a run of Lockpick's
	trusted   bool
}

// NewReader reads the header line.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, MaxLine+len("\r\n"))}
	text, _, err := r.nextLine()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("line 1: the history is empty")
	}
	if err != nil {
		return nil, err
	}
	// A newer header may have another shape, so the version is judged first.
	switch version := versionOf(text); {
	case version < 1:
		return nil, r.refuse(text, fmt.Errorf(`not a history's header: the first line must be like {"format":%q,"version":%d}`, Format, Version))
	case version > Version:
		return nil, r.errorf("format version %d is newer than this program's %d: upgrade lockpick", version, Version)
	}
	if err := json.Unmarshal(text, &r.header); err != nil {
		return nil, r.refuse(text, malformed("header", err))
	}
	return r, nil
}

// versionOf returns 0 for a line that is no header.
func versionOf(text []byte) int {
	var mark struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
	}
	if json.Unmarshal(text, &mark) != nil || !strings.EqualFold(mark.Format, Format) {
		return 0
	}
	return mark.Version
}

// Header returns the history's first line.
func (r *Reader) Header() Header { return r.header }

// Trust spares a history that has been read before the costly checks of a converted log.
func (r *Reader) Trust() { r.trusted = true }

// Cut returns the line in the middle of which the file ended, or 0 if it ended
// between lines. It is known once Next has returned io.EOF.
func (r *Reader) Cut() int64 { return r.cut }

// Notes says what a user should know of how the file was read. They are whole
// once Next has returned io.EOF.
func (r *Reader) Notes() []string {
	notes := []string{r.times.note()}
	if c := r.converted; c != nil {
		notes = append(notes, c.fields.note(), c.calls.ttlNote(), c.calls.earlyNote, c.calls.twiceNote)
	}
	if r.cut > 0 {
		notes = append(notes, fmt.Sprintf("the history is cut off in the middle of line %d, and was checked up to there", r.cut))
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// Next overwrites e with the next event, or returns io.EOF.
func (r *Reader) Next(e *Event) error {
	text, stamp, err := r.decode(e)
	if errors.Is(err, io.EOF) && r.converted != nil {
		if err := r.converted.pace.finish(); err != nil {
			return fmt.Errorf("line %d: %w", r.lastEvent, err)
		}
	}
	if err != nil {
		return err
	}
	if r.lastEvent == 0 && e.F != Start {
		r.converted = newConvertedLog(&r.times)
	}
	r.lastEvent = r.line
	if err := r.admit(text, stamp, e); err != nil {
		if versionOf(text) > 0 {
			err = errors.New("a second header: keep one history in a file")
		}
		return r.errorf("%w", err)
	}
	return nil
}

// decode reads the next line into e, and returns its text and its time.
func (r *Reader) decode(e *Event) (text []byte, stamp timestamp, err error) {
	text, whole, err := r.nextLine()
	if err != nil {
		return nil, nil, err
	}
	// Most logs write their names as strings, which are much faster to decode.
	if !r.isLoose {
		stamp, err = r.plain.decode(text, e)
	}
	if r.isLoose = r.isLoose || err != nil; r.isLoose {
		stamp, err = r.loose.decode(text, e)
	}
	switch e.Line = r.line; {
	case err != nil && !whole && unfinished(text):
		r.cut = r.line
		return nil, nil, io.EOF
	case err != nil:
		return nil, nil, r.refuse(text, malformed("event", err))
	case !utf8.Valid(text): // Two keys that differ only in such bytes would be read as one.
		return nil, nil, r.errorf("%w", ErrEncoding)
	}
	return text, stamp, nil
}

// admit gives an event its time, unless something is wrong with it.
func (r *Reader) admit(text []byte, stamp timestamp, e *Event) (err error) {
	if r.converted != nil && !r.trusted { // This comes first, since a misnamed field explains a missing one.
		if err := r.converted.fields.check(text, stamp, e); err != nil {
			return err
		}
	}
	switch {
	case e.Type != Invoke && e.Type != OK && e.Type != Fail && e.Type != Info:
		return fmt.Errorf(`"type" is %.40q, but must be invoke, ok, fail or info%s`, e.Type, typeWords.hint(string(e.Type)))
	case e.F == "":
		return errors.New(`the event has no "f": say what was asked, such as "acquire"`)
	case e.Process == "":
		return errors.New(`the event has no "process": name the client`)
	}
	if e.Time, err = r.times.read(stamp, e.F); err != nil || r.converted == nil {
		return err
	}
	if r.trusted {
		return tidyValue(e)
	}
	return r.converted.admit(e)
}

// nextLine returns the next line that is not blank, and whether it had its end.
func (r *Reader) nextLine() (text []byte, whole bool, err error) {
	for {
		text, err = r.in.ReadSlice('\n')
		r.line++
		r.offset += int64(len(text))
		if r.line == 1 {
			text = bytes.TrimPrefix(text, []byte("\ufeff"))
		}
		text = bytes.TrimSpace(text)
		switch {
		case errors.Is(err, bufio.ErrBufferFull) || len(text) > MaxLine:
			return nil, false, r.errorf("longer than the limit of %d bytes: a history has one event a line", MaxLine)
		case err != nil && !errors.Is(err, io.EOF):
			return nil, false, r.errorf("%w", err)
		case len(text) > 0:
			return text, err == nil, nil
		case err != nil:
			return nil, false, io.EOF
		}
	}
}

func (r *Reader) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", r.line, fmt.Errorf(format, args...))
}

// refuse gives err as the cause, unless the way in which the file was saved explains it.
func (r *Reader) refuse(text []byte, err error) error {
	if !utf8.Valid(text) {
		err = ErrEncoding
	} else if bytes.Contains(text, []byte("}\r{")) {
		err = errors.New("lines end in CR alone: save the file with LF or CRLF")
	}
	return r.errorf("%w", err)
}

// malformed words a decoder's error without the names of Go's types.
func malformed(what string, err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		err = fmt.Errorf("%.60q cannot be a JSON %.60s", wrong.Field, wrong.Value)
		if wrong.Type == reflect.TypeFor[time.Duration]() {
			err = fmt.Errorf("%w: write whole nanoseconds, below 2^63", err)
		}
	}
	return fmt.Errorf("malformed %s: %w", what, err)
}

// unfinished tells the first part of an event from text that is simply wrong.
func unfinished(text []byte) bool {
	err := stdjson.NewDecoder(bytes.NewReader(text)).Decode(new(any))
	return text[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

// wireEvent is an Event as other programs may write it. S is the type of its names.
type wireEvent[S ~string] struct {
	Index   int64     `json:"index"`
	Time    timestamp `json:"time"`
	Process S         `json:"process"`
	Type    Type      `json:"type"`
	F       Func      `json:"f"`
	Key     S         `json:"key"`
	Grant   S         `json:"grant"`
	Token   S         `json:"token"`
	Value   Value     `json:"value"`
	Error   string    `json:"error"`
}

// decode is much of the cost of a check, and encoding/json/v2 takes over twice as long for it as goccy/go-json.
func (w *wireEvent[S]) decode(text []byte, e *Event) (timestamp, error) {
	*w = wireEvent[S]{Time: w.Time[:0]}
	err := json.Unmarshal(text, w)
	e.Index, e.Type, e.F = w.Index, Type(strings.ToLower(string(w.Type))), Func(strings.ToLower(string(w.F)))
	e.Process, e.Key, e.Grant, e.Token = string(w.Process), string(w.Key), string(w.Grant), string(w.Token)
	e.Value, e.Error = w.Value, w.Error
	return w.Time, err
}

// name is a string that may be written as a number.
type name string

func (n *name) UnmarshalJSON(text []byte) error {
	switch first := text[0]; {
	case first == '"' && bytes.IndexByte(text, '\\') < 0:
		*n = name(text[1 : len(text)-1])
	case first == '-' || '0' <= first && first <= '9':
		*n = name(text)
	default:
		return json.Unmarshal(text, (*string)(n))
	}
	return nil
}
