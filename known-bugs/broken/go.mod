module knownbugs/broken

go 1.27.0
