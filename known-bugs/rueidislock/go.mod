module rueidislockdriver

go 1.27.0

require github.com/redis/rueidis v1.0.80

require golang.org/x/sys v0.50.0 // indirect
