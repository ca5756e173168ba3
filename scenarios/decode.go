package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockpick/lockpick/internal/suggest"
)

// Limits on a scenario file, far above any real one.
const (
	maxFileSize = 1 << 20 // as it is, and with every alias expanded
	maxValues   = 100_000 // with every alias expanded
	maxDepth    = 32
)

// InputError is a mistake in a scenario, or in what was asked of one.
type InputError struct {
	Source string
	Line   int
	Err    error
}

func (e *InputError) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", e.Source, e.Line, e.Err)
	}
	if e.Source == "" {
		return e.Err.Error()
	}
	return e.Source + ": " + e.Err.Error()
}

func (e *InputError) Unwrap() error { return e.Err }

// ReadFile reads a scenario file.
func ReadFile(path string) (*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &InputError{Err: err}
	}
	defer file.Close() //nolint:errcheck // It is only read.
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, &InputError{Err: err}
	}
	s, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	return s, s.locateDriver(filepath.Dir(path))
}

// Parse decodes a scenario strictly. What it means is checked by Planner.Plan.
func Parse(source string, data []byte) (*Scenario, error) {
	d := &decoder{source: source, lines: map[string]int{}}
	if len(data) > maxFileSize {
		return nil, d.errorAt(0, errors.New("the file is over the limit of 1 MiB"))
	}
	found, err := documents(data)
	switch {
	case err != nil:
		return nil, d.errorAt(syntaxError(data, err))
	case len(found) == 0:
		return nil, d.errorAt(1, errors.New("the file is empty"))
	case len(found) > 1:
		return nil, d.errorAt(found[1].Line, errors.New("a second document starts here; keep one scenario in a file"))
	}
	s := &Scenario{source: source, lines: d.lines}
	if err := d.decode(found[0].Content[0], reflect.ValueOf(s).Elem(), "", 0); err != nil {
		return nil, err
	}
	if s.stepLines = d.stepLines; s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	}
	s.Name = strings.Join(strings.Fields(s.Name), " ") // it is shown within lines of progress
	return s, nil
}

// decoder walks the YAML tree itself, since the library's errors name Go types
// and its strict mode stops at types that decode themselves.
type decoder struct {
	source    string
	lines     map[string]int
	stepLines []int
	values    int
	bytes     int
}

func (d *decoder) errorAt(line int, err error) error { return &InputError{d.source, line, err} }

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string, depth int) error {
	if d.values, d.bytes = d.values+1, d.bytes+len(node.Value); d.values > maxValues || d.bytes > maxFileSize || depth > maxDepth {
		return d.errorAt(node.Line, fmt.Errorf("with its aliases expanded, the file is over the limit of 1 MiB, %d values or %d levels", maxValues, maxDepth))
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return d.decode(node.Alias, into, path, depth+1)
	case into.Type() == reflect.TypeFor[Step]():
		return d.step(node, into, depth)
	case node.Tag == "!!null":
		return nil
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(node, into.Elem(), path, depth)
	case reflect.Struct:
		return d.mapping(node, into, path, depth, argumentsOf(into))
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		return d.mapping(node, into, path, depth, nil)
	case reflect.Slice:
		return d.list(node, into, path, depth)
	}
	// The library would round 2.5 down to fit a whole number.
	if node.Kind != yaml.ScalarNode || into.CanInt() && node.Tag != "!!int" || node.Decode(into.Addr().Interface()) != nil {
		return d.mismatch(node, path, shapes[into.Kind()])
	}
	return nil
}

var shapes = map[reflect.Kind]string{
	reflect.String: "a single value", reflect.Bool: "true or false",
	reflect.Int: "a whole number", reflect.Int64: "a whole number", reflect.Float64: "a number",
}

func (d *decoder) mismatch(node *yaml.Node, path, want string) error {
	got := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list"}[node.Kind]
	if got == "" {
		got = fmt.Sprintf("%.60q", node.Value)
	}
	if path == "" {
		path = "a scenario"
	}
	return d.errorAt(node.Line, fmt.Errorf("%s must be %s, not %s", path, want, got))
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, path string, depth int) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode && into.Type().Elem().Kind() == reflect.String {
		items = []*yaml.Node{node}
	} else if node.Kind != yaml.SequenceNode {
		return d.mismatch(node, path, "a list")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decode(item, into.Index(i), path, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// mapping fills a map, or the given fields of a struct.
func (d *decoder) mapping(node *yaml.Node, into reflect.Value, path string, depth int, fields []argument) error {
	if node.Kind != yaml.MappingNode {
		return d.mismatch(node, path, "a mapping of names to values")
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, line := unaliased(pair[0]).Value, pair[0].Line
		d.bytes += len(name)
		var value reflect.Value
		if into.Kind() == reflect.Map {
			value = reflect.New(into.Type().Elem()).Elem()
		} else {
			field, err := suggest.Find(strings.TrimSpace(path+" field"), name, fields, func(a argument) string { return a.name })
			if err != nil {
				return d.errorAt(line, err)
			}
			name, value = field.name, field.value
		}
		lower := strings.ToLower(name)
		if seen[lower] {
			return d.errorAt(line, fmt.Errorf("%q is given twice", name))
		}
		seen[lower] = true
		inner := strings.TrimPrefix(path+"."+lower, ".")
		d.lines[inner] = line
		if err := d.decode(pair[1], value, inner, depth+1); err != nil {
			return err
		}
		if into.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(name), value)
		}
	}
	return nil
}

// step reads `verb`, `verb: value` or `verb: {field: value, …}`.
func (d *decoder) step(node *yaml.Node, into reflect.Value, depth int) error {
	name, args := node, &yaml.Node{Tag: "!!null"}
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 {
		name, args = node.Content[0], node.Content[1]
	} else if node.Kind != yaml.ScalarNode {
		return d.errorAt(node.Line, errors.New("a step is one verb with its arguments, such as `- run: {client: a, until: read}`"))
	}
	step, err := suggest.Find("step", unaliased(name).Value, verbs(), func(s Step) string { return s.form().verb })
	if err != nil {
		return d.errorAt(name.Line, err)
	}
	d.stepLines = append(d.stepLines, name.Line)
	form := step.form()
	fields, edited := edit(step)
	switch args = unaliased(args); {
	case args.Tag == "!!null":
	case args.Kind != yaml.MappingNode && form.short != "":
		err = d.decode(args, fields[named(fields, form.short)].value, form.verb, depth+1)
	default:
		err = d.mapping(args, reflect.Value{}, form.verb, depth, fields)
	}
	into.Set(reflect.ValueOf(edited()))
	return err
}

func unaliased(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }
