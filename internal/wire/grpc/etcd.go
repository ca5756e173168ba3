package grpc

import (
	"fmt"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lockpick/lockpick/internal/traffic"
)

// decoded returns as much of a message as could be read.
func decoded[T any, M interface {
	*T
	proto.Message
}](data []byte) M {
	m := M(new(T))
	_ = proto.Unmarshal(data, m)
	return m
}

// wording builds a command's text, and beside it its shape, which has no values.
type wording struct{ text, shape strings.Builder }

func (w *wording) say(format string, values ...any) {
	if w.text.Len() > traffic.MaxText {
		return
	}
	for i, value := range values {
		if key, ok := value.([]byte); ok {
			values[i] = traffic.Abridge(string(key))
		}
	}
	fmt.Fprintf(&w.text, format, values...)
	w.shape.WriteString(strings.NewReplacer("%v", "?", "%x", "?").Replace(format))
}

// describe shows the arguments of only those methods that can have no password among them.
func describe(method string, data []byte) *traffic.Command {
	c, w := &traffic.Command{Name: method, Errors: ofOthers}, new(wording)
	switch w.say("%s", method); method {
	case "Range":
		w.get(decoded[pb.RangeRequest](data))
	case "Put":
		w.put(decoded[pb.PutRequest](data))
		c.Errors = ofWrite
	case "DeleteRange":
		w.say(" %v", decoded[pb.DeleteRangeRequest](data).GetKey())
		c.Errors = ofWrite
	case "Txn":
		w.txn(decoded[pb.TxnRequest](data))
		c.Errors = ofWrite
	case "LeaseGrant":
		w.say(" for %v s", decoded[pb.LeaseGrantRequest](data).GetTTL())
	case "LeaseRevoke", "LeaseKeepAlive", "LeaseTimeToLive": // Each begins with the lease's id.
		w.say(" %x", decoded[pb.LeaseRevokeRequest](data).GetID())
	case "Watch":
		switch watch := decoded[pb.WatchRequest](data); {
		case watch.GetCreateRequest() != nil:
			w.say(" %v from revision %v", watch.GetCreateRequest().GetKey(), watch.GetCreateRequest().GetStartRevision())
		case watch.GetCancelRequest() != nil:
			w.say(" cancel")
			c.Routine, c.Errors = true, nil
		default:
			c.Routine, c.Unanswered, c.Errors = true, true, nil
		}
	case "Lock", "Unlock", "Campaign", "Resign": // Each of their fields is a name or a lease.
		w.say(" %v", decoded[pb.RangeRequest](data).GetKey())
	case "Authenticate", "Status", "MemberList", "Check":
		c.Routine, c.Errors = true, nil
	}
	c.Text, c.Shape = traffic.Clip(w.text.String(), traffic.MaxText), w.shape.String()
	return c
}

func (w *wording) get(r *pb.RangeRequest) {
	if w.say(" %v", r.GetKey()); len(r.GetRangeEnd()) > 0 {
		w.say("…")
	}
	if r.GetSortTarget() == pb.RangeRequest_CREATE && r.GetSortOrder() == pb.RangeRequest_DESCEND {
		w.say(" newest first")
	} else if r.GetSortTarget() == pb.RangeRequest_CREATE {
		w.say(" oldest first")
	}
	if r.GetMaxCreateRevision() > 0 {
		w.say(" created by revision %v", r.GetMaxCreateRevision())
	}
}

func (w *wording) put(r *pb.PutRequest) {
	if w.say(" %v", r.GetKey()); r.GetLease() != 0 {
		w.say(" with lease %x", r.GetLease())
	}
}

var comparisons = map[pb.Compare_CompareResult]string{pb.Compare_EQUAL: "=", pb.Compare_GREATER: ">", pb.Compare_LESS: "<", pb.Compare_NOT_EQUAL: "≠"}

func (w *wording) txn(r *pb.TxnRequest) {
	for _, c := range r.GetCompare() {
		var with any = c.GetVersion() + c.GetCreateRevision() + c.GetModRevision() + c.GetLease() // Only one is set.
		if c.GetTarget() == pb.Compare_VALUE {
			with = c.GetValue()
		}
		w.say(" if "+strings.ToLower(c.GetTarget().String())+"(%v) "+comparisons[c.GetResult()]+" %v", c.GetKey(), with)
	}
	for i, ops := range [][]*pb.RequestOp{r.GetSuccess(), r.GetFailure()} {
		for j, op := range ops {
			switch w.say("%s", [...]string{" then", " else", ",", ","}[i+2*min(j, 1)]); {
			case op.GetRequestRange() != nil:
				w.say(" get")
				w.get(op.GetRequestRange())
			case op.GetRequestPut() != nil:
				w.say(" put")
				w.put(op.GetRequestPut())
			case op.GetRequestDeleteRange() != nil:
				w.say(" delete %v", op.GetRequestDeleteRange().GetKey())
			default:
				w.say(" txn")
			}
		}
	}
}

// result words a response, and says whether it came unasked.
func result(method string, data []byte) (text string, unasked bool) {
	switch text = "ok"; method {
	case "Range":
		text = keys(decoded[pb.RangeResponse](data))
	case "DeleteRange":
		text = fmt.Sprint(decoded[pb.DeleteRangeResponse](data).GetDeleted(), " deleted")
	case "Txn":
		r := decoded[pb.TxnResponse](data)
		text = fmt.Sprintf("%t, revision %d", r.GetSucceeded(), r.GetHeader().GetRevision())
		for _, op := range r.GetResponses()[:min(len(r.GetResponses()), 4)] {
			if op.GetResponseRange() != nil {
				text += "; " + keys(op.GetResponseRange())
			}
		}
	case "LeaseGrant", "LeaseKeepAlive", "LeaseTimeToLive": // Each has the id, and then the TTL.
		r := decoded[pb.LeaseKeepAliveResponse](data)
		if text = fmt.Sprintf("lease %x, %d s", r.GetID(), r.GetTTL()); r.GetTTL() <= 0 {
			text = "the lease has ended"
		}
	case "Watch":
		r := decoded[pb.WatchResponse](data)
		if unasked = !r.GetCreated() && (!r.GetCanceled() || r.GetCompactRevision() > 0); len(r.GetEvents()) > 0 {
			text = r.GetEvents()[0].GetType().String() + " " + traffic.Abridge(string(r.GetEvents()[0].GetKv().GetKey()))
		}
	}
	return traffic.Clip(text, traffic.MaxReply), unasked
}

func keys(r *pb.RangeResponse) string {
	if len(r.GetKvs()) == 0 {
		return "no key"
	}
	return traffic.Abridge(string(r.GetKvs()[0].GetKey())) + strings.Repeat(" and more", min(len(r.GetKvs())-1, 1))
}
