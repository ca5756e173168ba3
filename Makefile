export CGO_ENABLED ?= 0
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.PHONY: help build scenario suite compare test bench known-bugs findings picture lint deps images dist

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/lockpick
	@go build -ldflags '-s -w' -o bin/lockpick ./cmd/lockpick

scenario: build ## Run one scenario: NAME=redlock-clock-drift [ARGS='--store versioned']
	@test -n "$$NAME" || { echo 'Name one, as in: make scenario NAME=redlock-clock-drift (bin/lockpick list shows all)' >&2; exit 2; }
	@bin/lockpick run "$$NAME" $(ARGS)

suite: build ## Run the catalogue against its expectations [ARGS='--tag redis']
	@bin/lockpick suite $(ARGS)

compare: build ## Compare the reference locks, in one report [ARGS='--locks redis,etcd']
	@bin/lockpick compare $(ARGS)

test: ## Run the tests, and list those skipped for want of a server
	@scripts/test.sh $(ARGS)

bench: build ## Measure the checker and the harness [ARGS='-parts scaling']
	@go build -o bin/plain-porcupine ./bench/plain
	@go run ./bench $(ARGS)

known-bugs: build ## Check that hunts find the bugs in known-bugs/ [ARGS='redsync broken']
	@go run ./known-bugs $(ARGS)

findings: build ## Check docs/findings.md: its scenarios, then a hunt in each library [ARGS='kazoo tooz']
	@go run ./known-bugs -guide -build
	@bin/lockpick suite docs/findings
	@go run ./known-bugs -guide $(ARGS)

picture: build ## Redraw the README's picture from a real run [CHROMIUM=chromium]
	@dir=$$(mktemp -d) && trap 'rm -r "$$dir"' EXIT && \
	bin/lockpick run redlock-clock-drift --runtime local --out "$$dir/run" && \
	$(or $(CHROMIUM),chromium) --headless --no-sandbox --hide-scrollbars --window-size=1100,626 \
		--screenshot=docs/report.png "file://$$dir/run/report.html"

lint: ## Run golangci-lint and go vet
	go run $(LINTER) run
	go vet ./...
	for module in lockpicktest/go.mod known-bugs/*/go.mod examples/*/go.mod servers/*/go.mod; do (cd $${module%/*} && go run $(LINTER) run --build-tags setnx) || exit; done

deps: ## Install the real servers with apt or Homebrew, and build Consul and the Lease server
	@scripts/deps.sh
	@scripts/servers.sh

images: ## Build the image lockpick:local, with every server [FROM=packages|registry]
	@scripts/images.sh

dist: ## Build release archives into dist/ [VERSION=v1.0.0 PLATFORMS=linux/amd64]
	@scripts/dist.sh
