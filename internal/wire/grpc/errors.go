package grpc

import (
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/protobuf/proto"
)

const (
	noLeader        = "no-leader"
	timeout         = "timeout"
	leaderChanged   = "leader-changed"
	tooManyRequests = "too-many-requests"
	noSpace         = "no-space"
)

var statuses = map[string]error{
	noLeader:        rpctypes.ErrGRPCNoLeader,
	timeout:         rpctypes.ErrGRPCTimeout,
	leaderChanged:   rpctypes.ErrGRPCLeaderChanged,
	tooManyRequests: rpctypes.ErrGRPCRequestTooManyRequests,
	noSpace:         rpctypes.ErrGRPCNoSpace,
}

// The errors of each kind of request. Every list starts with noLeader.
var (
	ofAny     = []string{noLeader}
	ofRenewal = []string{noLeader, timeout}
	ofRead    = []string{noLeader, timeout, leaderChanged} // that asks the leader
	ofWrite   = []string{noLeader, timeout, tooManyRequests}
	ofGrowth  = []string{noLeader, timeout, tooManyRequests, noSpace} // a write that the quota counts
)

// errorsOf returns the errors that etcd could give to a request.
func errorsOf(request proto.Message, needsLeader bool) []string {
	possible := ofAny
	switch r := request.(type) {
	case *pb.LeaseKeepAliveRequest:
		return ofRenewal
	case *pb.LeaseTimeToLiveRequest:
		return ofRead
	case *pb.RangeRequest:
		if !r.Serializable {
			possible = ofRead
		}
	case *pb.DeleteRangeRequest, *pb.LeaseRevokeRequest, *pb.CompactionRequest:
		possible = ofWrite
	case *pb.PutRequest, *pb.LeaseGrantRequest:
		possible = ofGrowth
	case *pb.TxnRequest:
		possible = errorsOfTxn(slices.Concat(r.Success, r.Failure))
	}
	if !needsLeader { // Such a request waits for a leader until it times out.
		return possible[1:]
	}
	return possible
}

func errorsOfTxn(ops []*pb.RequestOp) []string {
	switch {
	case slices.ContainsFunc(ops, func(op *pb.RequestOp) bool { return op.GetRequestPut() != nil }):
		return ofGrowth
	case slices.ContainsFunc(ops, func(op *pb.RequestOp) bool { return op.GetRequestRange() == nil }):
		return ofWrite
	case slices.ContainsFunc(ops, func(op *pb.RequestOp) bool { return !op.GetRequestRange().Serializable }):
		return ofRead
	}
	return ofAny
}
