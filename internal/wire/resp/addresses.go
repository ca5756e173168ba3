package resp

import (
	"bytes"
	"fmt"
	"net"
	"regexp"
)

// isEventName reports whether a channel is named like Sentinel's, such as +switch-master or -sdown.
func isEventName(channel []byte) bool {
	return len(channel) > 1 && (channel[0] == '+' || channel[0] == '-') && 'a' <= channel[1] && channel[1] <= 'z'
}

// instance starts each of Sentinel's events about a server, but for +switch-master.
var instance = regexp.MustCompile(`^(master|slave|sentinel) \S+ \S+ \d+`)

// isEvent tells Sentinel's news from the messages of users, which are never rewritten.
func isEvent(channel, message []byte) bool {
	return string(channel) == "+switch-master" || isEventName(channel) && instance.Match(message)
}

// redirects reports whether an error sends a client to another node of a cluster.
func redirects(text []byte) bool {
	return bytes.HasPrefix(text, []byte("MOVED ")) || bytes.HasPrefix(text, []byte("ASK "))
}

// addressInText matches a host and a port, as events, the names of replicas and INFO spell them.
var addressInText = regexp.MustCompile(`(\d+\.\d+\.\d+\.\d+)([ :]|,port=|\r\nmaster_port:)(\d+)`)

// rewrite replaces the announced addresses from the first item on. It returns
// the value as the client will see it, and that value's bytes if they have changed.
func (d *decoder) rewrite(v value, first int) (_ value, changed []byte) {
	if len(d.own) == 0 || !v.whole {
		return v, nil
	}
	texts := map[int][]byte{} // by item
	for i := first; i < len(v.items); i++ {
		if text := addressInText.ReplaceAllFunc(v.text(i), d.ownInText); !bytes.Equal(text, v.text(i)) {
			texts[i] = text
		}
		// A port is the element after its host, or in a list of fields the one after that.
		at := i + 1
		if name := string(v.text(at)); name == "port" || name == "master-port" {
			at++
		}
		if host, port, ok := d.ownFor(v.text(i), v.text(at)); ok {
			texts[i], texts[at] = []byte(host), []byte(port)
		}
		// CLUSTER SHARDS has the fields port and ip the other way round.
		if string(v.text(i)) == "port" && string(v.text(i+2)) == "ip" {
			if _, port, ok := d.ownFor(v.text(i+3), v.text(i+1)); ok {
				texts[i+1] = []byte(port)
			}
		}
	}
	if len(texts) == 0 {
		return v, nil
	}
	changed = splice(v, texts)
	if _, seen, _ := new(scanner).scan(changed); seen.items != nil {
		v = seen
	}
	return v, changed
}

func (d *decoder) ownFor(host, port []byte) (ownHost, ownPort string, ok bool) {
	ownHost, ownPort, err := net.SplitHostPort(d.own[net.JoinHostPort(string(host), string(port))])
	return ownHost, ownPort, err == nil
}

func (d *decoder) ownInText(address []byte) []byte {
	parts := addressInText.FindSubmatch(address)
	if host, port, ok := d.ownFor(parts[1], parts[3]); ok {
		return []byte(host + string(parts[2]) + port)
	}
	return address
}

// splice returns a value's bytes with new texts for some of its scalars.
func splice(v value, texts map[int][]byte) (data []byte) {
	done := 0
	for i, it := range v.items {
		text, ok := texts[i]
		if !ok {
			continue
		}
		data = append(data, v.data[done:it.start+1]...)
		if hasLength := it.from > it.start+1; hasLength {
			data = fmt.Appendf(data, "%d\r\n", len(text))
		}
		data, done = append(data, text...), it.to
	}
	return append(data, v.data[done:]...)
}
