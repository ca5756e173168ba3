package postgres

import (
	"encoding/binary"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lockpick/lockpick/internal/traffic"
)

// The codes that a first frame has in place of a version of the protocol.
const (
	cancelCode = 80877102
	sslCode    = 80877103
	gssCode    = 80877104
)

const (
	tlsHandshake = 0x16   // the first byte of a connection that begins with TLS
	maxStartup   = 10_004 // The server accepts no longer one.
)

// startup reads a connection's first frames, which have a length and no type.
func (d *decoder) startup(data []byte) (traffic.Frame, error) {
	switch {
	case data[0] == tlsHandshake:
		return traffic.Frame{}, errTLS
	case data[0] != 0:
		return traffic.Frame{}, errGarbage
	case len(data) < 8:
		return traffic.Frame{}, nil
	}
	frame := traffic.Frame{Size: int(binary.BigEndian.Uint32(data))}
	switch {
	case frame.Size < 8 || frame.Size > maxStartup:
		return traffic.Frame{}, errGarbage
	case len(data) < frame.Size:
		return traffic.Frame{}, nil
	}
	switch binary.BigEndian.Uint32(data[4:]) {
	case sslCode:
		d.negotiation = routine("SSL", "ask for TLS")
		frame.Request = d.negotiation
	case gssCode:
		d.negotiation = routine("GSSENC", "ask for GSSAPI encryption")
		frame.Request = d.negotiation
	case cancelCode:
		frame.Request = &traffic.Command{Name: "CANCEL", Text: "cancel another connection's statement", Shape: "CANCEL", Unanswered: true}
	default:
		var m pgproto3.StartupMessage
		if m.Decode(data[4:frame.Size]) != nil {
			return traffic.Frame{}, errGarbage
		}
		asked := strings.ToLower(m.Parameters["default_transaction_isolation"] + m.Parameters["options"])
		d.started, d.isolated = true, strings.Contains(asked, "serializable") || strings.Contains(asked, "repeatable")
		d.expect(login, portal{})
		frame.Request = d.finish(routine("LOGIN", "log in as "+m.Parameters["user"]))
	}
	return frame, nil
}

func (d *decoder) negotiated(answer byte) (traffic.Frame, error) {
	switch answer {
	case 'S':
		return traffic.Frame{}, errTLS
	case 'G':
		return traffic.Frame{}, errGSS
	case 'N':
		frame := traffic.Frame{Size: 1, Reply: &traffic.Answer{To: d.negotiation, Text: "no"}}
		d.negotiation = nil
		return frame, nil
	}
	return traffic.Frame{}, errGarbage
}

// challenges reports whether an Authentication frame waits for the client's answer.
func challenges(body []byte) bool {
	if len(body) < 4 {
		return false
	}
	code := binary.BigEndian.Uint32(body)
	return code != pgproto3.AuthTypeOk && code != pgproto3.AuthTypeSASLFinal
}
