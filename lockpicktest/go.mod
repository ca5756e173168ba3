module github.com/lockpick/lockpick/lockpicktest

go 1.27
