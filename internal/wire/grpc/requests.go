package grpc

import (
	"slices"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"google.golang.org/protobuf/proto"

	"github.com/lockpick/lockpick/internal/traffic"
)

// maxOps is more of a transaction's comparisons or operations than its text has room for.
const maxOps = 64

// request writes a method's arguments. Only the fields that are named here are shown, and so no secret is.
func (w wording) request(request proto.Message) string {
	switch r := request.(type) {
	case *pb.RangeRequest:
		return w.get(r)
	case *pb.PutRequest:
		return words(w.key(r.Key), when(w.shape || len(r.Value) > 0, w.value(r.Value)), when(r.Lease != 0, "lease="+w.lease(r.Lease)),
			when(r.PrevKv, "prev-kv"), when(r.IgnoreValue, "ignore-value"), when(r.IgnoreLease, "ignore-lease"))
	case *pb.DeleteRangeRequest:
		return words(w.keys(r.Key, r.RangeEnd), when(r.PrevKv, "prev-kv"))
	case *pb.TxnRequest:
		return words(when(len(r.Compare) > 0, "if "+list(r.Compare, maxOps, w.compare)),
			when(len(r.Success) > 0, "then "+list(r.Success, maxOps, w.op)), when(len(r.Failure) > 0, "else "+list(r.Failure, maxOps, w.op)))
	case *pb.CompactionRequest:
		return w.option("rev", r.Revision)
	case *pb.WatchRequest:
		return w.watch(r)

	case *pb.LeaseGrantRequest:
		return words("TTL", w.number(r.TTL), when(r.ID != 0, "lease="+w.lease(r.ID)))
	case *pb.LeaseKeepAliveRequest:
		return w.lease(r.ID)
	case *pb.LeaseRevokeRequest:
		return w.lease(r.ID)
	case *pb.LeaseTimeToLiveRequest:
		return words(w.lease(r.ID), when(r.Keys, "keys"))

	case *v3lockpb.LockRequest:
		return w.key(r.Name) + " lease=" + w.lease(r.Lease)
	case *v3lockpb.UnlockRequest:
		return w.key(r.Key)
	case *v3electionpb.CampaignRequest:
		return words(w.key(r.Name), w.value(r.Value), "lease="+w.lease(r.Lease))
	case *v3electionpb.ProclaimRequest:
		return words(w.key(r.Leader.GetKey()), w.value(r.Value))
	case *v3electionpb.LeaderRequest:
		return w.key(r.Name)
	case *v3electionpb.ResignRequest:
		return w.key(r.Leader.GetKey())

	case *pb.AuthenticateRequest:
		return w.login(r.Name)
	case *pb.AuthUserAddRequest:
		return w.login(r.Name)
	case *pb.AuthUserChangePasswordRequest:
		return w.login(r.Name)
	}
	return ""
}

func (w wording) login(user string) string { return words(w.key([]byte(user)), traffic.Hidden) }

func (w wording) get(r *pb.RangeRequest) string {
	which := w.keys(r.Key, r.RangeEnd)
	target := strings.ToLower(r.SortTarget.String())
	switch sorted := r.SortOrder != pb.RangeRequest_NONE; {
	case sorted && r.Limit == 1 && isPrefix(r.Key, r.RangeEnd): // This is the client's WithFirstCreate and its kin.
		end := " first-"
		if r.SortOrder == pb.RangeRequest_DESCEND {
			end = " last-"
		}
		which = w.key(r.Key) + end + target + when(r.SortTarget == pb.RangeRequest_CREATE, "d")
	case sorted || r.SortTarget != pb.RangeRequest_KEY:
		which = words(which, "sort-by="+target, when(r.SortOrder == pb.RangeRequest_DESCEND, "descending"), w.option("limit", r.Limit))
	default:
		which = words(which, w.option("limit", r.Limit))
	}
	return words(which, w.option("rev", r.Revision),
		w.option("min-create", r.MinCreateRevision), w.option("max-create", r.MaxCreateRevision),
		w.option("min-mod", r.MinModRevision), w.option("max-mod", r.MaxModRevision),
		when(r.Serializable, "serializable"), when(r.KeysOnly, "keys-only"), when(r.CountOnly, "count-only"))
}

var relations = map[pb.Compare_CompareResult]string{
	pb.Compare_EQUAL: "=", pb.Compare_NOT_EQUAL: "!=", pb.Compare_LESS: "<", pb.Compare_GREATER: ">",
}

func (w wording) compare(c *pb.Compare) string {
	var operand string
	switch c.Target {
	case pb.Compare_VERSION:
		operand = w.number(c.GetVersion())
	case pb.Compare_CREATE:
		operand = w.number(c.GetCreateRevision())
	case pb.Compare_MOD:
		operand = w.number(c.GetModRevision())
	case pb.Compare_VALUE:
		operand = w.value(c.GetValue())
	case pb.Compare_LEASE:
		operand = w.lease(c.GetLease())
	}
	return strings.ToLower(c.Target.String()) + "(" + w.keys(c.Key, c.RangeEnd) + ")" + relations[c.Result] + operand
}

func (w wording) op(op *pb.RequestOp) string {
	switch r := op.Request.(type) {
	case *pb.RequestOp_RequestRange:
		return "get " + w.request(r.RequestRange)
	case *pb.RequestOp_RequestPut:
		return "put " + w.request(r.RequestPut)
	case *pb.RequestOp_RequestDeleteRange:
		return "delete " + w.request(r.RequestDeleteRange)
	case *pb.RequestOp_RequestTxn:
		return "(" + w.request(r.RequestTxn) + ")"
	}
	return ""
}

func (w wording) watch(request *pb.WatchRequest) string {
	if r := request.GetCreateRequest(); r != nil {
		return words(w.keys(r.Key, r.RangeEnd), w.option("rev", r.StartRevision), when(r.PrevKv, "prev-kv"),
			when(slices.Contains(r.Filters, pb.WatchCreateRequest_NOPUT), "no-put"),
			when(slices.Contains(r.Filters, pb.WatchCreateRequest_NODELETE), "no-delete"))
	}
	if r := request.GetCancelRequest(); r != nil {
		return "cancel " + w.number(r.WatchId)
	}
	return "progress"
}
