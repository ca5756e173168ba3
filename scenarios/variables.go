package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockpick/lockpick/internal/suggest"
)

// Variables are what `${…}` may name, in lower case.
type Variables map[string]string

var variable = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)

// Fill replaces each `${name}` in a text, and `$${` with `${`.
func (v Variables) Fill(text string) (_ string, err error) {
	return variable.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$${" {
			return "${"
		}
		value, ok := v[strings.ToLower(strings.TrimSpace(strings.TrimSuffix(found[2:], "}")))]
		if !strings.HasSuffix(found, "}") {
			err = cmp.Or(err, fmt.Errorf("%.60q has no closing brace", found))
		} else if !ok {
			err = cmp.Or(err, suggest.Unknown("variable", found, namesOf(slices.Sorted(maps.Keys(v)), func(name string) string { return "${" + name + "}" })))
		}
		return value
	}), err
}

// With returns the variables and some more.
func (v Variables) With(more Variables) Variables {
	all := maps.Clone(v)
	maps.Copy(all, more)
	return all
}

// Variables returns those that are the same everywhere in a run: the parameters.
func (p *Plan) Variables() Variables {
	ttl := p.Settings.TTL
	v := Variables{}
	for name, value := range p.Params {
		v[strings.ToLower(name)] = value
	}
	return v.With(Variables{"ttl": ttl.String(), "ttl_ms": strconv.FormatInt(ttl.Milliseconds(), 10), "ttl_s": strconv.Itoa(int((ttl + time.Second - 1) / time.Second))})
}

// ClientVariables returns those of one client's process.
func ClientVariables(client, port string) Variables { return Variables{"client": client, "port": port} }

// OperationVariables returns those of a request, or of a job's environment. Operations are numbered from 1 in a run.
func OperationVariables(number int) Variables { return Variables{"operation": strconv.Itoa(number)} }

// QueryVariables returns those of an invariant.
func QueryVariables(ok, failed, unknown int) Variables {
	return Variables{"ok": strconv.Itoa(ok), "failed": strconv.Itoa(failed), "unknown": strconv.Itoa(unknown)}
}

// Variables returns the ways to name a server by a client's own endpoints.
func (s Server) Variables(endpoints []string, params map[string]string) Variables {
	host, port, _ := strings.Cut(endpoints[0], ":")
	own := Variables{"host": host, "port": port, "address": endpoints[0], "endpoints": strings.Join(endpoints, ",")}
	for _, name := range []string{"user", "password", "database", "master"} {
		own[name] = params[name]
	}
	if s.Backend.Kubeconfig {
		own["kubeconfig"] = params["kubeconfig"]
	}
	own["database"] = cmp.Or(own["database"], "0") // as Redis numbers them
	own["url"], _ = own.Fill(s.Backend.URL)        // The backends' own patterns name nothing else.
	v := Variables{}
	for name, value := range own {
		v[strings.ToLower(s.Name)+"."+name] = value
	}
	return v
}

// checkVariables refuses a `${…}` that a run could not fill in.
func (p *Plan) checkVariables() error {
	if p.App == nil {
		return nil
	}
	op, process := p.App.Operation, p.Variables().With(ClientVariables("", ""))
	for _, server := range p.AppServers {
		process = process.With(server.Variables([]string{""}, nil))
	}
	operation := process.With(OperationVariables(0))
	if p.App.Start == "" {
		process = operation
	}
	var err error
	check := func(path string, v Variables, text string) {
		_, unknown := v.Fill(text)
		err = cmp.Or(err, p.Wrong(strings.ToLower(path), unknown))
	}
	for _, name := range slices.Sorted(maps.Keys(p.App.Env)) {
		if check("app.env."+name, process, p.App.Env[name]); name == "" || strings.ContainsAny(name, "=\x00") {
			err = cmp.Or(err, p.Wrong("app.env", fmt.Errorf("%.60q cannot name an environment variable", name)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(op.Headers)) {
		check("app.operation.headers."+name, operation, op.Headers[name])
	}
	check("app.operation.http", operation, op.HTTP)
	check("app.operation.body", operation, op.Body)
	for _, invariant := range p.Invariants {
		check("invariants", p.Variables().With(QueryVariables(0, 0, 0)), invariant.Query)
	}
	for _, command := range [][2]string{{"app.start", p.App.Start}, {"app.operation.run", op.Run}} {
		err = cmp.Or(err, p.Wrong(command[0], p.checkCommand(command[1], operation)))
	}
	if length, bad := p.Settings.span(op.Timeout); bad != nil || length < 0 {
		err = cmp.Or(err, p.Wrong("app.operation.timeout", cmp.Or(bad, errors.New("the timeout is negative"))))
	}
	return err
}

// checkCommand refuses one of our variables in a command, where the shell would make nothing of it.
func (p *Plan) checkCommand(command string, ours Variables) error {
	for _, found := range variable.FindAllString(command, -1) {
		name := strings.TrimSuffix(found[2:], "}")
		if _, isOurs := ours[name]; isOurs && p.App.Env[name] == "" && !strings.Contains(command, name+"=") {
			return fmt.Errorf("%s is not filled in within a command: put it in env, as `NAME: %s`, and write \"$NAME\" here", found, found)
		}
	}
	return nil
}
