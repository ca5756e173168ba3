package scenarios

import (
	"maps"
	"reflect"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
	"github.com/lockpick/lockpick/workloads/store"
)

// Schema is a JSON Schema, or a part of one.
type Schema map[string]any

// Schema describes scenario files, from the tables that Parse and Plan use. It
// knows each word in its own spelling, and cannot tell who a scenario's clients are.
func (r *Runner) Schema() Schema {
	fields := fieldSchemas(reflect.TypeFor[Scenario]())
	maps.Copy(fields, map[string]Schema{
		"lock":     {"anyOf": []Schema{enum(namesOf(r.Locks, func(k locks.Kind) string { return k.Name })), {"type": "string", "pattern": "^(flawed|lib)/"}}},
		"backend":  enum(namesOf(backends.All, func(b cluster.Backend) string { return b.Name })),
		"workload": enum(namesOf(workloads.All, func(w *workloads.Workload) string { return w.Name })),
		"store":    enum(namesOf(store.Modes, func(m store.Mode) string { return m.Name })),
		"storage":  enum(storages()),
		"guard":    enum([]string{guardCheck, guardNone}),
		"seed":     {"type": "integer"},
		"durable":  {"type": "boolean"},
	})
	fields["steps"]["minItems"] = 1
	params := map[string]Schema{}
	for name := range defaults {
		params[name] = ref("value")
	}
	fields["params"]["properties"] = params
	verdicts := map[string]Schema{}
	for _, property := range checker.Properties() {
		verdicts[string(property)] = enum(expect.All)
	}
	fields["expect"] = object(verdicts)

	definitions := stepSchemas()
	definitions["value"] = Schema{"type": []string{"string", "number", "boolean"}}
	definitions["names"] = oneOrMany(ref("value"))
	definitions["span"] = Schema{
		"description": "A length of time, such as 500ms, ttl/2 or 2*ttl+1s",
		"anyOf":       []Schema{{"type": "string"}, {"const": 0}},
	}
	root := object(fields, "steps")
	maps.Copy(root, Schema{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "Lockpick scenario", "definitions": definitions,
		"oneOf": []Schema{{"required": []string{"lock"}}, {"required": []string{"driver"}}}, "dependencies": Schema{"driver": []string{"backend"}},
	})
	return root
}

// stepSchemas defines a step, and the arguments that need more than their type.
func stepSchemas() map[string]Schema {
	points := []workloads.Point{workloads.Queued, workloads.Granted, workloads.Released, workloads.Done}
	for _, w := range workloads.All {
		points = append(points, w.Points...)
	}
	message := object(fieldSchemas(reflect.TypeFor[Message]()), "client", "node")
	message["oneOf"] = eachRequired([]string{"request", "reply"})
	args := fieldSchemas(reflect.TypeFor[Args]())
	maps.Copy(args, map[string]Schema{
		"until":   enum(texts(points)),
		"one-way": enum([]string{nemesis.Out, nemesis.In}),
		"event":   enum([]string{faultEvent, calmEvent}),
		"classes": oneOrMany(enum(texts(nemesis.Classes))),
		"at":      ref("message"),
	})
	var bare []string
	byVerb := map[string]Schema{}
	for _, v := range verbs() {
		if byVerb[v.name] = v.schema(args); v.bare() {
			bare = append(bare, v.name)
		}
	}
	full := object(byVerb)
	full["minProperties"], full["maxProperties"] = 1, 1
	return map[string]Schema{"message": message, "step": {"anyOf": []Schema{enum(bare), full}}}
}

// bare reports whether the verb can go without arguments.
func (v verb) bare() bool { return len(v.needs)+len(v.needsOne) == 0 }

func (v verb) schema(args map[string]Schema) Schema {
	own := map[string]Schema{}
	for _, name := range slices.Concat(v.needs, v.takes) {
		own[name] = args[name]
	}
	if words := v.untils(nil); len(words) > 0 && own["until"] != nil {
		own["until"] = enum(words)
	}
	long := object(own, v.needs...)
	if len(v.needsOne) > 0 {
		long["anyOf"] = eachRequired(v.needsOne)
	}
	forms := []Schema{long}
	if v.short != "" && !slices.ContainsFunc(v.needs, func(name string) bool { return name != v.short }) {
		forms = append(forms, args[v.short])
	}
	if v.bare() {
		forms = append(forms, Schema{"type": "null"})
	}
	return Schema{"anyOf": forms}
}

func fieldSchemas(t reflect.Type) map[string]Schema {
	fields := map[string]Schema{}
	for i, name := range fieldNames(t) {
		fields[name] = typeSchema(t.Field(i).Type)
	}
	return fields
}

func typeSchema(t reflect.Type) Schema {
	switch t {
	case reflect.TypeFor[Step]():
		return ref("step")
	case reflect.TypeFor[Names]():
		return ref("names")
	case reflect.TypeFor[Span]():
		return ref("span")
	}
	switch t.Kind() {
	case reflect.Slice:
		return Schema{"type": "array", "items": typeSchema(t.Elem())}
	case reflect.Map:
		return Schema{"type": "object", "additionalProperties": typeSchema(t.Elem())}
	case reflect.Bool:
		return Schema{"type": "boolean"}
	case reflect.Int, reflect.Int64:
		return Schema{"type": "integer", "minimum": 0}
	case reflect.Float64:
		return Schema{"type": "number", "minimum": 0}
	}
	return ref("value")
}

func ref(name string) Schema { return Schema{"$ref": "#/definitions/" + name} }

func enum(words []string) Schema {
	return Schema{"enum": slices.Compact(slices.Sorted(slices.Values(words)))}
}

func oneOrMany(item Schema) Schema {
	return Schema{"anyOf": []Schema{item, {"type": "array", "items": item}}}
}

func object(fields map[string]Schema, required ...string) Schema {
	s := Schema{"type": "object", "properties": fields, "additionalProperties": false}
	if len(required) > 0 {
		s["required"] = required
	}
	return s
}

func eachRequired(names []string) []Schema {
	var choices []Schema
	for _, name := range names {
		choices = append(choices, Schema{"required": []string{name}})
	}
	return choices
}

func namesOf[T any](items []T, name func(T) string) []string {
	var names []string
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}
