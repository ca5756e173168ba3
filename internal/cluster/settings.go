package cluster

import (
	"maps"
	"slices"
	"strings"
)

// Setting is one of the user's settings of a server.
type Setting struct{ Name, Value string }

// SettingsOf returns a server's settings, in the order of their names. A helper's begin with its name and a dot.
func (c *Cluster) SettingsOf(n *Node) (own []Setting) {
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		helper, rest := c.Backend.HelperOf(name)
		if helper == n.Name || helper == "" && !slices.Contains(c.Backend.Helpers, n.Name) {
			own = append(own, Setting{rest, c.Settings[name]})
		}
	}
	return own
}

// Flags returns a server's settings as arguments such as --name=value.
func (c *Cluster) Flags(n *Node) (flags []string) {
	for _, s := range c.SettingsOf(n) {
		flags = append(flags, "--"+s.Name+"="+s.Value)
	}
	return flags
}

// Lines returns them as the lines of a configuration file.
func (c *Cluster) Lines(n *Node) string {
	var lines strings.Builder
	for _, s := range c.SettingsOf(n) {
		lines.WriteString(s.Name + "=" + s.Value + "\n")
	}
	return lines.String()
}
