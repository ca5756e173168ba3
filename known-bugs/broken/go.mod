module knownbugs/broken

go 1.26.8
