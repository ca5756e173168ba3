package scenarios

import (
	"maps"
	"reflect"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
	"github.com/lockpick/lockpick/workloads/store"
)

// Schema is a JSON Schema, or a part of one.
type Schema map[string]any

// Schema describes scenario files, from the tables that Parse and Plan use. It
// knows each word in its own spelling, and cannot tell who a scenario's clients are.
func (r Planner) Schema() Schema {
	fields := fieldSchemas(argumentsOf(reflect.ValueOf(Scenario{})))
	maps.Copy(fields, map[string]Schema{
		"lock":     {"anyOf": []Schema{enum(namesOf(r.Locks, func(k locks.Kind) string { return k.Name })), {"type": "string", "pattern": "^(flawed|lib)/"}}},
		"backend":  enum(namesOf(r.Backends, func(b backend.Spec) string { return b.Name })),
		"workload": enum(namesOf(workloads.All, func(w *workloads.Workload) string { return w.Name })),
		"store":    enum(namesOf(store.Modes, func(m store.Mode) string { return m.Name })),
		"storage":  enum(storages()),
		"guard":    enum([]string{GuardCheck, GuardNone}),
		"seed":     {"type": "integer"},
		"durable":  {"type": "boolean"},
	})
	fields["steps"]["minItems"], fields["servers"]["additionalProperties"] = 1, fields["backend"]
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
	root := object(fields)
	maps.Copy(root, Schema{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "Lockpick scenario", "definitions": definitions,
		"oneOf": []Schema{{"required": []string{"lock", "steps"}}, {"required": []string{"driver", "steps"}}, {"required": []string{"app", "servers", "invariants"}}}, "dependencies": Schema{"driver": []string{"backend"}},
	})
	return root
}

// stepSchemas defines a step and a message.
func stepSchemas() map[string]Schema {
	message := object(fieldSchemas(argumentsOf(reflect.ValueOf(nemesis.Message{}))), "client")
	message["oneOf"] = eachRequired([]string{"request", "reply"})
	var bare []string
	byVerb := map[string]Schema{}
	for _, step := range verbs() {
		form := step.form()
		args, _ := edit(step)
		own := fieldSchemas(args)
		required := requiredNames(args)
		forms := []Schema{object(own, required...)}
		if form.needsOne != nil {
			forms[0]["anyOf"] = eachRequired(form.needsOne)
		}
		if form.short != "" && !slices.ContainsFunc(required, func(name string) bool { return name != form.short }) {
			forms = append(forms, own[form.short])
		}
		if len(required)+len(form.needsOne) == 0 {
			forms, bare = append(forms, Schema{"type": "null"}), append(bare, form.verb)
		}
		byVerb[form.verb] = Schema{"anyOf": forms}
	}
	full := object(byVerb)
	full["minProperties"], full["maxProperties"] = 1, 1
	return map[string]Schema{"message": message, "step": {"anyOf": []Schema{enum(bare), full}}}
}

func requiredNames(args []argument) []string {
	return namesOf(slices.DeleteFunc(slices.Clone(args), func(a argument) bool { return !a.required }), func(a argument) string { return a.name })
}

func fieldSchemas(args []argument) map[string]Schema {
	fields := map[string]Schema{}
	for _, a := range args {
		switch words := a.fixedWords(workloads.All...); {
		case words == nil:
			fields[a.name] = typeSchema(a.value.Type())
		case a.value.Kind() == reflect.Slice:
			fields[a.name] = oneOrMany(enum(words))
		default:
			fields[a.name] = enum(words)
		}
	}
	return fields
}

func typeSchema(t reflect.Type) Schema {
	switch t {
	case reflect.TypeFor[Step]():
		return ref("step")
	case reflect.TypeFor[Names](), reflect.TypeFor[[]string]():
		return ref("names")
	case reflect.TypeFor[span.Span](), reflect.TypeFor[span.Signed]():
		return ref("span")
	case reflect.TypeFor[*nemesis.Message]():
		return ref("message")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeSchema(t.Elem())
	case reflect.Struct:
		args := argumentsOf(reflect.Zero(t))
		return object(fieldSchemas(args), requiredNames(args)...)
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
