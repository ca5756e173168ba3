package scenarios

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/lockpick/lockpick/nemesis"
)

// argument is one field of a scenario, a step or a message, as its tags describe it.
type argument struct {
	name     string
	value    reflect.Value
	required bool
	of       string
	words    []string
}

func (a argument) given() bool {
	return !a.value.IsZero() && (a.value.Kind() != reflect.Slice || a.value.Len() > 0)
}

// each returns the elements of a list, or else the value itself if it is given.
func (a argument) each() (values []reflect.Value) {
	if a.value.Kind() == reflect.Slice {
		for _, element := range a.value.Seq2() {
			values = append(values, element)
		}
	} else if a.given() {
		values = append(values, a.value)
	}
	return values
}

func argumentsOf(structure reflect.Value) (args []argument) {
	for _, field := range reflect.VisibleFields(structure.Type()) {
		if name, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			args = append(args, argument{
				name, structure.FieldByIndex(field.Index), !strings.Contains(options, "omitempty"),
				field.Tag.Get("of"), strings.Fields(field.Tag.Get("words")),
			})
		}
	}
	return args
}

func named(args []argument, name string) int {
	return slices.IndexFunc(args, func(a argument) bool { return a.name == name })
}

// settable returns a copy of a value whose fields can be set.
func settable(value any) reflect.Value {
	copied := reflect.New(reflect.TypeOf(value)).Elem()
	copied.Set(reflect.ValueOf(value))
	return copied
}

// edit returns the arguments of a copy of a step, and a function that returns that copy as it is then.
func edit(step Step) (args []argument, edited func() Step) {
	copied := settable(step)
	inject, isFault := reflect.TypeAssert[*Inject](copied.Addr())
	if !isFault {
		return argumentsOf(copied), func() Step { return copied.Interface().(Step) }
	}
	own, kind := settable(inject.Fault), inject.Fault.Kind()
	args = argumentsOf(copied)
	at := named(args, "at")
	args[at].required = kind.Strikes == nemesis.OneMessage
	unused := map[string]bool{
		"target": kind.Strikes == nemesis.OneMessage, "one-way": kind.Strikes != nemesis.Traffic,
		"from": kind.Strikes != nemesis.Traffic && kind.Strikes != nemesis.Connections, "for": !kind.Lasts, "until": !kind.Lasts,
	}
	args = slices.DeleteFunc(slices.Insert(args, at, argumentsOf(own)...), func(a argument) bool { return unused[a.name] })
	return args, func() Step {
		inject.Fault = own.Interface().(nemesis.Fault)
		return *inject
	}
}

// verbs returns a step of each verb, with no arguments.
var verbs = sync.OnceValue(func() Steps {
	all := slices.Clone(stepTypes)
	for _, fault := range nemesis.Faults {
		all = append(all, Inject{Fault: fault})
	}
	return all
})

// Mention reports whether any of the steps names a client.
func (s Steps) Mention(client string) bool {
	return slices.ContainsFunc(s.Flat(), func(step Step) bool {
		args, _ := edit(step)
		inject, isFault := step.(Inject)
		return isFault && inject.Client() == client || slices.ContainsFunc(args, func(a argument) bool {
			return strings.HasPrefix(a.of, "client") && slices.ContainsFunc(a.each(), func(v reflect.Value) bool { return v.String() == client })
		})
	})
}
