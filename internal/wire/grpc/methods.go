package grpc

import (
	"fmt"
	"strings"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/lockpick/lockpick/internal/traffic"
)

// maxDepth bounds transactions within transactions.
const maxDepth = 32

// method is what a stream calls.
type method struct {
	name  string
	types [2]protoreflect.MessageType // by direction, and nil unless the method is etcd's
}

// methods has etcd's methods by their paths, such as /etcdserverpb.KV/Txn.
var methods = sync.OnceValue(func() map[string]method {
	all := map[string]method{}
	for _, file := range []protoreflect.FileDescriptor{pb.File_rpc_proto, v3lockpb.File_v3lock_proto, v3electionpb.File_v3election_proto} {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				m := service.Methods().Get(j)
				// Importing the packages has registered their types.
				request, _ := protoregistry.GlobalTypes.FindMessageByName(m.Input().FullName())
				response, _ := protoregistry.GlobalTypes.FindMessageByName(m.Output().FullName())
				all[fmt.Sprintf("/%s/%s", service.FullName(), m.Name())] = method{string(m.Name()), [2]protoreflect.MessageType{request, response}}
			}
		}
	}
	return all
})

func methodAt(path string) method {
	if m, ok := methods()[path]; ok {
		return m
	}
	return method{name: traffic.Clip(path[strings.LastIndex(path, "/")+1:], traffic.MaxName)}
}

// routine reports whether clients call the method to log in, or to find a healthy member.
func (m method) routine() bool {
	return m.name == "Authenticate" || m.name == "Status" || m.name == "MemberList" || m.name == "Check"
}

// parse returns nil for a message that is not etcd's, is malformed, or was too long to keep.
func (m method) parse(dir traffic.Direction, from *message) proto.Message {
	if m.types[dir] == nil || int64(len(from.body)) < from.size() {
		return nil
	}
	parsed := m.types[dir].New().Interface()
	if (proto.UnmarshalOptions{RecursionLimit: maxDepth, DiscardUnknown: true}).Unmarshal(from.body, parsed) != nil {
		return nil
	}
	return parsed
}
