package traffic

// MaxFrame is the most that a link gathers of one frame, or keeps back of one message.
const MaxFrame = 1 << 20

// Codec reads one wire protocol. A backend declares it, and links use it without knowing which it is.
// The zero Codec reads nothing.
type Codec struct {
	Protocol string
	// Errors names those that the real server gives in service. The first is the default.
	Errors []string
	// Open returns a decoder for a new connection.
	Open func(own Addresses) Decoder
}

// Addresses maps each host:port by which a server announces another to the client's own link to it.
type Addresses map[string]string

// Decoder reads both directions of one connection. Its methods are never called at once.
type Decoder interface {
	// Decode reads the first frame of data, which it must neither change nor keep. It returns
	// the zero Frame if it needs more bytes, and is then shown the same ones again with more.
	// An error, such as for TLS, means that the rest of the connection passes unread. It must not quote the data.
	Decode(dir Direction, data []byte) (Frame, error)
	// Refuse has the request that Decode has just returned answered with one of the codec's
	// errors, or reports that it cannot. The server is sent the substitute in place of the whole
	// message, and Decode swaps its answer for the error, which so takes its turn among the replies.
	// The substitute does to the connection and its transaction only what the real error would.
	Refuse(request *Command, message []byte, with string) (substitute []byte, ok bool)
}

// Frame is one unit of a protocol. With neither Request nor Reply nor More, it is no message,
// like HTTP/2's flow control, and passes uncounted with any frames that were kept back.
type Frame struct {
	// Size may exceed the data once that has MaxFrame bytes. The rest of the frame then passes unread.
	Size int
	// More keeps the frame back until the last one of its message has come. The sender must not be waiting for an answer.
	More    bool
	Request *Command // The frame ends this request,
	Reply   *Answer  // or this reply.
	// Abandons lists requests that will never be answered now, such as those of a call that is cancelled.
	Abandons []*Command
	// Replace, unless it is nil, is delivered in place of the frame.
	Replace []byte
}

// Command is one request.
type Command struct {
	// Name is the Redis command, a SQL statement's first word, the ZooKeeper op or the gRPC method.
	Name string
	// Text is for people. It is made by Clip, and has no password or token of authentication.
	Text string
	// Shape is the same for commands that differ only in their keys and values.
	Shape string
	// Routine marks a handshake, a heartbeat or the preparing of a statement, which is not about the lock.
	Routine bool
	// Unanswered marks a request that has no reply.
	Unanswered bool
	// Errors are those of the codec's that the real server could give to this command.
	Errors []string
}

// Answer is the reply to a command, or a message that the server sends unasked.
type Answer struct {
	To   *Command // nil for a push
	Name string   // of a push
	Text string   // as a command's
	// Failed marks an error. A plain no, such as a nil from SET NX, is none.
	Failed  bool
	Routine bool // of a push, such as the server's greeting
	// Skipped are earlier requests that get no reply, because an error came before them in their batch.
	Skipped []*Command
}
