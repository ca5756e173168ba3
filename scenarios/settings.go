package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// checkServerSettings gives each of an app's servers its own settings, and refuses those that no server may be given.
func (p *Plan) checkServerSettings() error {
	for _, name := range slices.Sorted(maps.Keys(p.ServerSettings)) {
		spec, own, value := p.BackendSpec, name, p.ServerSettings[name]
		if p.App != nil {
			server, rest, err := p.serverOfSetting(name)
			if err != nil {
				return p.Wrong("settings."+strings.ToLower(name), err)
			}
			spec, own = server.Backend, rest
			server.Settings = Params(Variables{own: value}.With(Variables(server.Settings)))
		}
		if err := spec.CheckSetting(own, value); err != nil {
			return p.Wrong("settings."+strings.ToLower(name), err)
		}
	}
	return nil
}

func (p *Plan) serverOfSetting(setting string) (_ *Server, name string, _ error) {
	prefix, name, _ := strings.Cut(setting, ".")
	if i := slices.IndexFunc(p.AppServers, func(s Server) bool { return strings.EqualFold(s.Name, prefix) }); i >= 0 && name != "" {
		return &p.AppServers[i], name, nil
	}
	if len(p.AppServers) > 1 {
		return nil, "", fmt.Errorf("say which server the setting is for, as in %s.%s", p.AppServers[0].Name, setting)
	}
	return &p.AppServers[0], setting, nil
}

// setOnServers applies a --setting.
func (s *Scenario) setOnServers(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return fmt.Errorf("--setting %s: write name=value, such as maxmemory=2mb", assignment)
	}
	delete(s.lines, "settings."+strings.ToLower(name))
	s.ServerSettings = Params(Variables{}.With(Variables(s.ServerSettings)).With(Variables{name: value}))
	return nil
}
