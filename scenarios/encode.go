package scenarios

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// YAML returns the scenario as a file.
func (s *Scenario) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(s)
	return out.Bytes(), err
}

// MarshalYAML writes a single name without brackets.
func (n Names) MarshalYAML() (any, error) {
	if len(n) == 1 {
		return n[0], nil
	}
	return []string(n), nil
}

// MarshalYAML writes each step on one line, in its short form if it has one.
func (s Steps) MarshalYAML() (_ any, err error) {
	encoded := make([]any, len(s))
	for i := 0; i < len(s) && err == nil; i++ {
		encoded[i], err = encode(s[i])
	}
	return encoded, err
}

func encode(step Step) (any, error) {
	form, mapping := step.form(), &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	args, _ := edit(step)
	for _, a := range slices.DeleteFunc(args, func(a argument) bool { return !a.given() }) {
		_, nested := a.value.Interface().(Steps)
		if one := a.each(); len(one) == 1 && !nested {
			a.value = one[0]
		}
		value := &yaml.Node{}
		if err := value.Encode(a.value.Interface()); err != nil {
			return nil, err
		}
		if nested {
			mapping.Style = 0
		} else if a.value.Kind() == reflect.Pointer {
			value.Style = yaml.FlowStyle
		}
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: a.name}, value)
	}
	if len(mapping.Content) == 0 {
		return form.verb, nil
	}
	if len(mapping.Content) == 2 && mapping.Content[0].Value == form.short {
		mapping = mapping.Content[1]
		mapping.Style |= yaml.FlowStyle
	}
	return map[string]*yaml.Node{form.verb: mapping}, nil
}

// Text returns a step as a scenario would spell it, without the steps nested in it.
func Text(step Step) string {
	switch nesting := step.(type) {
	case Repeat:
		return fmt.Sprintf("repeat: %d times", nesting.Times)
	case Inject:
		nesting.Then = nil
		step = nesting
	}
	encoded, _ := encode(step) // Its arguments are plain values, which always encode.
	text, _ := yaml.Marshal(encoded)
	return string(bytes.TrimSpace(text))
}
