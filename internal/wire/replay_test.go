package wire

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
)

// turns is a connection's traffic: the client's bytes, then the server's, and so on.
type turns [][]byte

// recordings reads the connections that wiretest has saved for a codec.
func recordings(t testing.TB, folder string) (all []turns) {
	paths, _ := filepath.Glob(filepath.Join(folder, "testdata", "*.wire"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for connection := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			var one turns
			for line := range strings.Lines(strings.TrimSpace(connection)) {
				frame, err := strconv.Unquote(strings.TrimSpace(line[1:]))
				require.NoError(t, err)
				for len(one) == 0 || "><"[(len(one)-1)%2] != line[0] {
					one = append(one, nil)
				}
				one[len(one)-1] = append(one[len(one)-1], frame...)
			}
			all = append(all, one)
		}
	}
	return all
}

// replay is a connection with no sockets.
type replay struct {
	flows    [2]*flow
	in, out  [2][]byte
	messages []traffic.Message
	unread   error
}

func newReplay(codec traffic.Codec) *replay {
	r, l := &replay{}, &Link{codec: codec}
	l.Rewrite(nil)
	l.Observe(r)
	c := newConn(l)
	for dir := range r.flows {
		r.flows[dir] = &flow{way: newWay(), dir: traffic.Direction(dir), conn: c, stub: toxics.NewToxicStub(nil, nil)}
	}
	return r
}

func (r *replay) Began(traffic.Message) int64             { return 0 }
func (r *replay) Ended(m traffic.Message, _ traffic.Fate) { r.messages = append(r.messages, m) }
func (r *replay) Unread(_ traffic.Message, why error)     { r.unread = why }

func (r *replay) feed(turn int, data []byte) {
	f := r.flows[turn%2]
	r.in[f.dir] = append(r.in[f.dir], data...)
	f.take(bytes.Clone(data))
	r.drain(f, f.send)
}

func (r *replay) drain(f *flow, send func() bool) {
	out := make(chan *stream.StreamChunk, 1+len(r.in[f.dir])/maxChunk)
	f.stub.Output = out
	for send(); len(out) > 0; {
		r.out[f.dir] = append(r.out[f.dir], (<-out).Data...)
	}
}

func (r *replay) transcript() (lines []string) {
	for _, m := range r.messages {
		line := m.Name()
		if m.Command != nil {
			line += "\t" + m.Command.Text
		}
		if m.Reply != nil {
			line += "\t" + m.Reply.Text
		}
		lines = append(lines, line)
	}
	return lines
}

// splitAnywhere shows that recorded traffic passes unchanged, with nothing kept back
// while its sender waits, and reads the same wherever a read ends.
func splitAnywhere(t *testing.T, folder string, codec traffic.Codec) {
	for n, recorded := range recordings(t, folder) {
		play := func(pieces func(turn int, data []byte) [][]byte) []string {
			r := newReplay(codec)
			for turn, data := range recorded {
				for _, piece := range pieces(turn, data) {
					r.feed(turn, piece)
				}
			}
			require.NoError(t, r.unread, "connection %d", n)
			require.Equal(t, r.in, r.out, "connection %d", n)
			return r.transcript()
		}
		whole := play(func(_ int, data []byte) [][]byte { return [][]byte{data} })
		require.Equal(t, whole, play(func(_ int, data []byte) [][]byte { return slices.Collect(slices.Chunk(data, 1)) }), "byte by byte")
		// Each play splits every turn, so the longest turn sets how many it takes.
		for offset := range len(slices.MaxFunc(append(recorded, nil), func(a, b []byte) int { return len(a) - len(b) })) {
			require.Equal(t, whole, play(func(_ int, data []byte) [][]byte {
				at := min(offset, len(data))
				return [][]byte{data[:at], data[at:]}
			}), "split at %d", offset)
		}
	}
}

// refusing answers every request that it can with an error, and drops the substitute.
type refusing struct {
	traffic.Decoder
	with string
}

func (r refusing) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	frame, err := r.Decoder.Decode(dir, data)
	if err == nil && frame.Request != nil && frame.Size <= len(data) {
		r.Refuse(frame.Request, data[:frame.Size], r.with)
	}
	return frame, err
}

// fuzzCodec shows that any bytes pass unchanged and give short, printable text. With errors, only that nothing panics.
func fuzzCodec(f *testing.F, folder string, codec traffic.Codec) {
	between := []byte("\xfe\xfd\xfc")
	for i, recorded := range recordings(f, folder) {
		f.Add(bytes.Join(recorded[:min(len(recorded), 24)], between), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		failing := codec
		failing.Open = func(own traffic.Addresses) traffic.Decoder {
			return refusing{codec.Open(own), codec.Errors[int(choice)%len(codec.Errors)]}
		}
		plain, refused := newReplay(codec), newReplay(failing)
		for turn, data := range bytes.Split(data, between) {
			for piece := range slices.Chunk(data, 1+int(choice)*7) {
				plain.feed(turn, piece)
				refused.feed(turn, piece)
			}
		}
		for dir, f := range plain.flows {
			plain.drain(f, f.passUnfinished)
			if !bytes.Equal(plain.in[dir], plain.out[dir]) {
				t.Fatalf("%q came out as %q", plain.in[dir], plain.out[dir])
			}
		}
		for _, line := range plain.transcript() {
			if len(line) > 3*traffic.MaxText || !utf8.ValidString(line) || strings.ContainsAny(line, "\n\r\x1b\x00") {
				t.Fatalf("unfit to be shown: %q", line)
			}
		}
	})
}
