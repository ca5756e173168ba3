package mysql

import (
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// The capabilities that change how packets are read. MariaDB's extended ones need not
// be known, since what they add can be told from the packets themselves.
const (
	canCompress     = 1 << 5
	canProtocol41   = 1 << 9
	canTLS          = 1 << 11
	canDeprecateEOF = 1 << 24
	canZstd         = 1 << 26
	canAttributes   = 1 << 27
)

func (d *decoder) can(capability uint32) bool { return d.capabilities&capability != 0 }

func (d *decoder) greeting(p packet) (traffic.Frame, error) {
	const protocolVersion = 10
	f := p.fields()
	if f.fixed(1) != protocolVersion {
		return traffic.Frame{}, errGarbage
	}
	version := f.terminated()
	f.take(4 + 8 + 1) // the connection's id, the start of the challenge, and a filler
	low := f.fixed(2)
	f.take(1 + 2) // the character set and the status
	d.greeted, d.capabilities, d.product = true, uint32(low|f.fixed(2)<<16), "MySQL"
	if strings.Contains(version, "MariaDB") {
		d.product, version = "MariaDB", strings.TrimPrefix(version, "5.5.5-") // That prefix is for old replicas.
	}
	version, _, _ = strings.Cut(version, "-")
	text := traffic.Clip(d.product+" "+version, traffic.MaxName)
	return traffic.Frame{Reply: &traffic.Answer{Name: "GREETING", Text: text, Routine: true}}, nil
}

// introduction reads the client's answer to the greeting.
func (d *decoder) introduction(p packet) (traffic.Frame, error) {
	f := p.fields()
	d.introduced, d.capabilities = true, d.capabilities&uint32(f.fixed(4))
	f.take(4 + 1 + 23) // the largest packet, the character set, and a filler
	switch {
	case d.can(canTLS):
		return traffic.Frame{}, errTLS
	case d.can(canCompress | canZstd):
		return traffic.Frame{}, errCompression
	case !d.can(canProtocol41) || f.short:
		return traffic.Frame{}, errGarbage
	}
	return d.expect(&exchange{code: comChangeUser, command: routine("LOGIN", "log in as "+f.terminated())}), nil
}

// challenge reads a packet of authentication that is neither OK nor an error.
func (d *decoder) challenge(x *exchange, p packet) traffic.Frame {
	// With this, caching_sha2_password says that it knows the password. An OK follows unasked.
	if string(p.payload) == "\x01\x03" {
		return traffic.Frame{More: true}
	}
	x.reply.Add("a challenge")
	return d.answer()
}
