package main

import "github.com/lockpick/lockpick/checker"

// guide has the libraries of docs/findings.md, each with a property that its row names.
var guide = []target{
	builtIn("redsync", checker.Exclusion).clean(),
	builtIn("redislock", checker.Exclusion).clean(),
	builtIn("etcd-concurrency", checker.Recovery),
	builtIn("go-zookeeper", checker.Recovery),
	builtIn("consul-api", checker.Exclusion),
	builtIn("client-go", checker.Exclusion),
	module("rueidislock", checker.Recovery),
	module("go-zero", checker.Exclusion).clean(),
	script("symfony-redis", checker.Recovery, "redis", "php known-bugs/php/symfony.php"),
	script("symfony-pdo", checker.Exclusion, "postgres", "php known-bugs/php/symfony.php"),
	script("laravel", checker.Exclusion, "redis", "php known-bugs/php/laravel.php").clean(),
	script("redis-py", checker.Exclusion, "redis", "examples/python/run.sh").clean(),
	script("tooz", checker.Resilience, "redis", "known-bugs/python/tooz.sh"),
	script("kazoo", checker.Truthful, "zookeeper", "known-bugs/python/kazoo.sh"),
	script("curator", checker.Exclusion, "zookeeper", "examples/java/run.sh").clean(),
}

func builtIn(name string, property checker.Property) target {
	return target{name: name, property: property, flags: []string{"--lock", name}}
}

func script(name string, property checker.Property, backend, command string) target {
	return target{name: name, property: property, flags: []string{"--backend", backend, "--driver", command}}
}

func module(name string, property checker.Property) target {
	t := script(name, property, "redis", "bin/"+name)
	t.driver = driver{folder: name, modfile: "go.mod", binary: "bin/" + name}
	return t
}

func (t target) clean() target {
	t.fixed = true
	return t
}
