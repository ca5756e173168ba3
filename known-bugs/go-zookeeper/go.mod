module knownbugs/go-zookeeper

go 1.27.0

require github.com/go-zookeeper/zk v1.0.4
