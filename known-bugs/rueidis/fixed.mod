module knownbugs/rueidis

go 1.27.0

require github.com/redis/rueidis v1.0.71

require golang.org/x/sys v0.39.0 // indirect
