package zookeeper

import "fmt"

// field is a part of a request or a result.
type field int

const (
	path    field = iota
	data          // a node's contents
	acl           // never shown, since it may have the digest of a password
	mode          // of a new node
	ttl           // of a new node
	version       // that the node must have
	watch
	watchMode
	scheme // of authentication; the secret follows it
	secret
	stat
	names // of children or of ephemeral nodes
	number
	batch // the ops of a multi, or their results
)

// op is a kind of request. Its last fields are left out where they are of no interest.
type op struct {
	name            string
	class           class
	request, result []field
}

const (
	opExists = 3
	opError  = -1 // stands in a batch for an op that failed
)

var (
	newNode     = []field{path, data, acl, mode}
	watchedPath = []field{path, watch}
)

// ops has the codes and names of ZooDefs.OpCode.
var ops = map[int32]op{
	1:   {"create", grows, newNode, []field{path}},
	2:   {"delete", writes, []field{path, version}, nil},
	3:   {"exists", reads, watchedPath, []field{stat}},
	4:   {"getData", reads, watchedPath, []field{data, stat}},
	5:   {"setData", grows, []field{path, data, version}, []field{stat}},
	6:   {"getACL", reads, []field{path}, nil},
	7:   {"setACL", writes, []field{path, acl, version}, nil},
	8:   {"getChildren", reads, watchedPath, []field{names}},
	9:   {"sync", writes, []field{path}, nil},
	11:  {"ping", routine, nil, nil},
	12:  {"getChildren2", reads, watchedPath, []field{names}},
	13:  {"check", writes, []field{path, version}, nil},
	14:  {"multi", writes, []field{batch}, []field{batch}},
	15:  {"create2", grows, newNode, []field{path, stat}},
	16:  {"reconfig", writes, nil, nil},
	17:  {"checkWatches", reads, []field{path}, nil},
	18:  {"removeWatches", reads, []field{path}, nil},
	19:  {"createContainer", grows, newNode, []field{path, stat}},
	20:  {"deleteContainer", writes, nil, nil},
	21:  {"createTTL", grows, []field{path, data, acl, mode, ttl}, []field{path, stat}},
	22:  {"multiRead", reads, []field{batch}, []field{batch}},
	100: {"auth", routine, []field{scheme, secret}, nil},
	101: {"setWatches", routine, nil, nil},
	102: {"sasl", routine, []field{secret}, nil},
	103: {"getEphemerals", reads, []field{path}, []field{names}},
	104: {"getAllChildrenNumber", reads, []field{path}, []field{number}},
	105: {"setWatches2", routine, nil, nil},
	106: {"addWatch", reads, []field{path, watchMode}, nil},
	107: {"whoAmI", routine, nil, nil},
	-11: {"closeSession", unrefusable, nil, nil},
}

func opOf(code int32) op {
	if known, ok := ops[code]; ok {
		return known
	}
	return op{name: fmt.Sprint("op", code), class: unrefusable}
}

var (
	modes = map[int32]string{
		0: "persistent", 1: "ephemeral", 2: "persistent sequential", 3: "ephemeral sequential",
		4: "container", 5: "persistent", 6: "persistent sequential", // The last two have a TTL.
	}
	watchModes = map[int32]string{0: "persistent", 1: "persistent recursive"}
	events     = map[int32]string{
		-1: "None", 1: "NodeCreated", 2: "NodeDeleted", 3: "NodeDataChanged", 4: "NodeChildrenChanged",
		5: "DataWatchRemoved", 6: "ChildWatchRemoved", 7: "PersistentWatchRemoved",
	}
)

// nameOf falls back on the number, for a code from a later release.
func nameOf(code int32, names map[int32]string, kind string) string {
	if name, ok := names[code]; ok {
		return name
	}
	return fmt.Sprint(kind, " ", code)
}
