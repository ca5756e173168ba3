package zookeeper

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// These are the errors with which a server turns a request down and keeps the session.
// ConnectionLoss and OperationTimeout are made by clients, and never sent.
const (
	throttled   = "ThrottledOp"   // The request waited too long in the server's queue.
	overQuota   = "QuotaExceeded" // The subtree has reached its hard limit.
	notReadOnly = "NotReadOnly"   // The server is cut off from the quorum.
)

var injectable = []string{throttled, overQuota, notReadOnly}

// notTried is the error of the ops in a batch that come after the one that failed.
const notTried = -2

// errorNames are those of KeeperException's subclasses.
var errorNames = map[int32]string{
	-1: "SystemError", -2: "RuntimeInconsistency", -3: "DataInconsistency", -4: "ConnectionLoss",
	-5: "MarshallingError", -6: "Unimplemented", -7: "OperationTimeout", -8: "BadArguments",
	-12: "UnknownSession", -13: "NewConfigNoQuorum", -14: "ReconfigInProgress",
	-100: "APIError", -101: "NoNode", -102: "NoAuth", -103: "BadVersion", -108: "NoChildrenForEphemerals",
	-110: "NodeExists", -111: "NotEmpty", -112: "SessionExpired", -113: "InvalidCallback", -114: "InvalidACL",
	-115: "AuthFailed", -118: "SessionMoved", -119: notReadOnly, -120: "EphemeralOnLocalSession",
	-121: "NoWatcher", -122: "RequestTimeout", -123: "ReconfigDisabled", -124: "SessionClosedRequireAuth",
	-125: overQuota, -127: throttled,
}

// class says which errors an op can meet.
type class int

const (
	routine     class = iota // It keeps the session going, and a refusal would leave the two ends at odds.
	unrefusable              // The same, but it matters to a lock.
	reads
	writes
	grows // It writes, and may take more room.
)

var (
	errorsByClass = [...][]string{reads: {throttled}, writes: {throttled}, grows: {throttled, overQuota}}
	// Only a client that allows it is ever served by a read-only server.
	errorsIfReadOnly = [...][]string{reads: {throttled}, writes: {throttled, notReadOnly}, grows: {throttled, overQuota, notReadOnly}}
)

func (c class) errors(allowsReadOnly bool) []string {
	if allowsReadOnly {
		return errorsIfReadOnly[c]
	}
	return errorsByClass[c]
}

// Refuse has the server asked whether the root exists, which changes nothing and sets no watch.
func (d *decoder) Refuse(request *traffic.Command, _ []byte, with string) (substitute []byte, ok bool) {
	c := d.last
	which := slices.IndexFunc(injectable, func(name string) bool { return strings.EqualFold(name, with) })
	if which < 0 || c == nil || &c.Command != request || len(c.Errors) == 0 {
		return nil, false
	}
	for code, name := range errorNames {
		if name == injectable[which] {
			c.refusal = code
		}
	}
	const root, noWatch = "/", 0
	body := appendInts(nil, c.xid, opExists, int32(len(root)))
	return framed(append(append(body, root...), noWatch)), true
}

func errorReply(xid int32, zxid int64, code int32) []byte {
	return framed(appendInts(nil, xid, int32(zxid>>32), int32(zxid), code))
}

func framed(body []byte) []byte { return append(appendInts(nil, int32(len(body))), body...) }

func appendInts(data []byte, values ...int32) []byte {
	for _, v := range values {
		data = binary.BigEndian.AppendUint32(data, uint32(v))
	}
	return data
}
