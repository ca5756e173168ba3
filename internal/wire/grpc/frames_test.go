package grpc_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/proto"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/grpc"
)

const keepAlive, watch = "/etcdserverpb.Lease/LeaseKeepAlive", "/etcdserverpb.Watch/Watch"

// end is one end of a connection, for the frames that etcd's own client and server seldom write.
type end struct {
	*http2.Framer
	t       *testing.T
	decoder traffic.Decoder
	dir     traffic.Direction
	written *bytes.Buffer
}

func connect(t *testing.T) (client, server end) {
	decoder := grpc.Codec.Open(nil)
	greet := func(dir traffic.Direction, preface string) end {
		written := bytes.NewBufferString(preface)
		e := end{http2.NewFramer(written, nil), t, decoder, dir, written}
		require.Empty(t, e.send(e.WriteSettings()))
		return e
	}
	client, server = greet(traffic.Request, http2.ClientPreface), greet(traffic.Reply, "")
	require.Empty(t, server.send(server.WriteSettingsAck()))
	return client, server
}

// send decodes what has been written, and returns those frames that do more than pass.
func (e end) send(err error) (frames []traffic.Frame) {
	require.NoError(e.t, err)
	for e.written.Len() > 0 {
		frame, err := e.decoder.Decode(e.dir, e.written.Bytes()[:min(e.written.Len(), traffic.MaxFrame)])
		require.NoError(e.t, err)
		require.Positive(e.t, frame.Size)
		require.False(e.t, frame.More)
		if e.written.Next(frame.Size); frame.Request != nil || frame.Reply != nil || frame.Abandons != nil || frame.Replace != nil {
			frames = append(frames, frame)
		}
	}
	return frames
}

// headers splits its block, to end it with a CONTINUATION frame.
func (e end) headers(stream uint32, fields ...string) []traffic.Frame {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for field := range slices.Chunk(append(fields, "content-type", "application/grpc"), 2) {
		require.NoError(e.t, encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true}))
	}
	require.NoError(e.t, e.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Next(3), EndStream: fields[0] == "grpc-status"}))
	return e.send(e.WriteContinuation(stream, true, block.Bytes()))
}

func (e end) encode(messages ...proto.Message) (data []byte) {
	for _, m := range messages {
		body, err := proto.Marshal(m)
		require.NoError(e.t, err)
		data = append(binary.BigEndian.AppendUint32(append(data, 0), uint32(len(body))), body...)
	}
	return data
}

func (e end) say(stream uint32, m proto.Message) traffic.Frame {
	frames := e.send(e.WriteData(stream, false, e.encode(m)))
	require.Len(e.t, frames, 1)
	return frames[0]
}

func renewal(lease int64) proto.Message { return &pb.LeaseKeepAliveRequest{ID: lease} }

func TestMessagesShareFramesSpanThemAndInterleave(t *testing.T) {
	client, server := connect(t)
	client.headers(1, ":path", keepAlive)
	client.headers(3, ":path", "/grpc.health.v1.Health/Check")
	data := client.encode(renewal(1), renewal(2), renewal(3))
	shared := client.send(client.WriteDataPadded(1, false, data[:len(data)-4], make([]byte, 7)))
	require.Len(t, shared, 2)
	_, ok := client.decoder.Refuse(shared[1].Request, nil, "no-leader")
	require.False(t, ok, "the start of its frame has gone to the server")
	check := client.say(3, &pb.StatusRequest{}).Request
	require.Equal(t, &traffic.Command{Name: "Check", Text: "Check (0 bytes)", Shape: "Check", Routine: true}, check)
	third := client.send(client.WriteData(1, false, data[len(data)-4:]))[0].Request
	require.Equal(t, "LeaseKeepAlive 3", third.Text)

	require.Same(t, check, server.say(3, &pb.StatusResponse{}).Reply.To)
	require.Same(t, shared[0].Request, server.say(1, &pb.LeaseKeepAliveResponse{TTL: 2}).Reply.To)
	ended := server.headers(1, "grpc-status", "13", "grpc-message", `malformed%20metadata "hunter2"`)[0]
	require.Same(t, shared[1].Request, ended.Reply.To)
	require.Equal(t, "malformed metadata (hidden)", ended.Reply.Text)
	require.Equal(t, []*traffic.Command{third}, ended.Abandons)
}

func TestACancelThatEtcdIgnoresTakesNoOtherAnswer(t *testing.T) {
	client, server := connect(t)
	client.headers(1, ":path", watch)
	cancel := client.say(1, &pb.WatchRequest{RequestUnion: &pb.WatchRequest_CancelRequest{CancelRequest: &pb.WatchCancelRequest{WatchId: 7}}})
	create := client.say(1, &pb.WatchRequest{RequestUnion: &pb.WatchRequest_CreateRequest{CreateRequest: &pb.WatchCreateRequest{}}})
	require.Same(t, create.Request, server.say(1, &pb.WatchResponse{Created: true}).Reply.To)
	require.Equal(t, []*traffic.Command{cancel.Request}, server.send(server.WriteRSTStream(1, http2.ErrCodeCancel))[0].Abandons)
}

func TestOnlyOurOwnAcknowledgementIsSwapped(t *testing.T) {
	client, server := connect(t)
	client.headers(1, ":path", keepAlive)
	client.send(client.WriteSettings())
	request := client.say(1, renewal(1)).Request
	_, ok := client.decoder.Refuse(request, nil, "no-leader")
	require.True(t, ok)
	client.send(client.WriteSettings())
	client.send(client.WriteRSTStream(1, http2.ErrCodeCancel))

	require.Empty(t, server.send(server.WriteSettingsAck()))
	ours := server.send(server.WriteSettingsAck())[0]
	require.Empty(t, server.send(server.WriteSettingsAck()))
	require.Nil(t, ours.Reply, "the client has given the call up")
	require.NoError(t, server.WriteWindowUpdate(0, uint32(len(client.encode(renewal(1))))))
	require.Equal(t, server.written.Bytes(), ours.Replace)
}

func TestAHugeMessageLeavesTheConnectionReadable(t *testing.T) {
	const frames, size = 20, 5 << 20
	client, _ := connect(t)
	client.headers(1, ":path", keepAlive)
	client.send(client.WriteData(1, false, binary.BigEndian.AppendUint32([]byte{0}, frames*size)))
	var read []traffic.Frame
	for _, part := range slices.Repeat([][]byte{make([]byte, size)}, frames) {
		read = append(read, client.send(client.WriteData(1, false, part))...)
	}
	require.Len(t, read, 1)
	require.Equal(t, "LeaseKeepAlive (104857600 bytes)", read[0].Request.Text)
	require.Equal(t, "LeaseKeepAlive 1", client.say(1, renewal(1)).Request.Text)
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for data, why := range map[string]string{"\x16\x03\x01": "it uses TLS", "*1\r\n$4\r\nPING\r\n": "it is not gRPC"} {
		_, err := grpc.Codec.Open(nil).Decode(traffic.Request, []byte(data))
		require.EqualError(t, err, why)
	}
	client, _ := connect(t)
	client.headers(1, ":path", keepAlive)
	require.NoError(t, client.WriteData(1, false, []byte{1, 0, 0, 0, 1, 0}))
	_, err := client.decoder.Decode(traffic.Request, client.written.Bytes())
	require.EqualError(t, err, "it uses compression")
}

func TestShapesAndErrors(t *testing.T) {
	key := []byte("k")
	get := &pb.RequestOp{Request: &pb.RequestOp_RequestRange{RequestRange: &pb.RangeRequest{Key: key}}}
	put := &pb.RequestOp{Request: &pb.RequestOp_RequestPut{RequestPut: &pb.PutRequest{Key: key, Lease: 5}}}
	for _, test := range []struct {
		path    string
		request proto.Message
		shape   string
		errors  []string // of a call that does not insist on a leader
	}{
		{"KV/Range", &pb.RangeRequest{Key: key, Revision: 4}, "Range ? rev=?", []string{"timeout", "leader-changed"}},
		{"KV/Range", &pb.RangeRequest{Key: key, Serializable: true}, "Range ? serializable", nil},
		{"KV/DeleteRange", &pb.DeleteRangeRequest{Key: key}, "DeleteRange ?", []string{"timeout", "too-many-requests"}},
		{"KV/Txn", &pb.TxnRequest{Success: []*pb.RequestOp{get}}, "Txn then get ?", []string{"timeout", "leader-changed"}},
		{"KV/Txn", &pb.TxnRequest{Failure: []*pb.RequestOp{get, put}}, "Txn else get ?, put ? ? lease=?", []string{"timeout", "too-many-requests", "no-space"}},
		{"Lease/LeaseKeepAlive", renewal(1), "LeaseKeepAlive ?", []string{"no-leader", "timeout"}},
	} {
		client, _ := connect(t)
		client.headers(1, ":path", "/etcdserverpb."+test.path)
		client.headers(3, ":path", "/etcdserverpb."+test.path, "hasleader", "true")
		plain := client.say(1, test.request).Request
		require.Equal(t, test.shape, plain.Shape)
		require.False(t, plain.Routine)
		require.ElementsMatch(t, test.errors, plain.Errors, test.shape)
		require.Equal(t, "no-leader", client.say(3, test.request).Request.Errors[0])
	}
}
