package grpc

import (
	"fmt"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"google.golang.org/protobuf/proto"

	"github.com/lockpick/lockpick/internal/traffic"
)

func responseText(response proto.Message) string {
	var w wording
	switch r := response.(type) {
	case *pb.RangeResponse:
		return found(r)
	case *pb.PutResponse:
		return "OK, " + revision(r.Header)
	case *pb.DeleteRangeResponse:
		return deleted(r) + ", " + revision(r.Header)
	case *pb.TxnResponse:
		return join("; ", branch(r)+", "+revision(r.Header), results(r))
	case *pb.WatchResponse:
		return watched(r)

	case *pb.LeaseGrantResponse:
		return fmt.Sprintf("lease %s, TTL %d", w.lease(r.ID), r.TTL)
	case *pb.LeaseKeepAliveResponse:
		return fmt.Sprint("TTL ", r.TTL, when(r.TTL <= 0, " (no such lease)"))
	case *pb.LeaseTimeToLiveResponse:
		return fmt.Sprint("TTL ", r.TTL, when(r.GrantedTTL == 0, " (no such lease)"))

	case *v3lockpb.LockResponse:
		return w.key(r.Key) + ", " + revision(r.Header)
	case *v3electionpb.CampaignResponse:
		return w.key(r.Leader.GetKey()) + ", " + revision(r.Header)
	case *v3electionpb.LeaderResponse:
		return pair(r.Kv)

	case *pb.AuthenticateResponse:
		return "token " + traffic.Hidden
	}
	return "OK"
}

func revision(header *pb.ResponseHeader) string { return fmt.Sprint("revision ", header.GetRevision()) }

func countOfKeys(n int64) string { return fmt.Sprint(n, " key", when(n != 1, "s")) }

func pair(kv *mvccpb.KeyValue) string {
	var w wording
	return w.key(kv.GetKey()) + when(len(kv.GetValue()) > 0, "="+w.value(kv.GetValue()))
}

// found counts the keys that were returned. The response's own count ignores the request's limit and filters.
func found(r *pb.RangeResponse) string {
	n := int64(len(r.Kvs))
	return join(": ", countOfKeys(n)+when(r.Count > n, fmt.Sprint(" of ", r.Count)), list(r.Kvs, maxListed, pair))
}

func deleted(r *pb.DeleteRangeResponse) string { return countOfKeys(r.Deleted) + " deleted" }

func branch(r *pb.TxnResponse) string {
	if r.Succeeded {
		return "succeeded"
	}
	return "comparison false"
}

// results tells what a transaction's operations read and deleted.
func results(r *pb.TxnResponse) string {
	var parts []string
	for _, op := range r.Responses[:min(len(r.Responses), maxOps)] {
		switch op := op.Response.(type) {
		case *pb.ResponseOp_ResponseRange:
			parts = append(parts, found(op.ResponseRange))
		case *pb.ResponseOp_ResponseDeleteRange:
			parts = append(parts, deleted(op.ResponseDeleteRange))
		case *pb.ResponseOp_ResponseTxn:
			parts = append(parts, "("+join("; ", branch(op.ResponseTxn), results(op.ResponseTxn))+")")
		}
	}
	return join("; ", parts...)
}

func watched(r *pb.WatchResponse) string {
	switch {
	case r.CompactRevision != 0:
		return fmt.Sprintf("watch %d canceled: compacted at revision %d", r.WatchId, r.CompactRevision)
	case r.Created && r.Canceled:
		return "refused: " + r.CancelReason
	case r.Created:
		return fmt.Sprintf("watch %d created, %s", r.WatchId, revision(r.Header))
	case r.Canceled:
		return join(": ", fmt.Sprintf("watch %d canceled", r.WatchId), r.CancelReason)
	case len(r.Events) == 0:
		return "progress, " + revision(r.Header)
	}
	events := list(r.Events, maxListed, func(e *mvccpb.Event) string { return e.Type.String() + " " + pair(e.Kv) })
	return fmt.Sprint(events, ", revision ", r.Events[len(r.Events)-1].Kv.GetModRevision())
}
