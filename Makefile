export CGO_ENABLED := 0

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/reconcile
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build tools test test-unit test-oldest test-race test-trino lint bench dist clean

build:
	go build -buildvcs=auto -o bin/reconcile ./cmd/reconcile

# Gets the database servers and other programs that the tests run.
tools:
	@.ci/tools test

test: tools
	go test -timeout 20m ./...

# The core's tests, less those that need a server, a browser or another program.
test-unit:
	go test -short ./reconcile/... ./config/...

# Where .ci/tools puts the oldest supported servers.
OLDEST := $(if $(filter 0,$(shell id -u)),/var/cache/reconcile,$(CACHE))/oldest
# The tests of ./dialects that reach the SQL which depends on a server's version.
OLDEST_TESTS := Conformance|OneValueInTwoTypes|FullRows|EqualRows|WideTable|Hidden|AFilterDefines|Rejections|Buckets|Planner
OLDEST_TESTS := $(OLDEST_TESTS)|WrittenAndUndone|Created|Cascade|OrderOfTheirKeys|LeastGrants|Triggers|BinaryLog|HoldsNoRow|GivesWay

test-oldest: tools
	@.ci/tools oldest
	RECONCILE_TEST_POSTGRES= RECONCILE_TEST_POSTGRES_BIN="$(OLDEST)/postgres/bin" \
	RECONCILE_TEST_MYSQL= RECONCILE_TEST_MYSQL_BIN="$(OLDEST)/mysql/bin" \
	go test ./dialects -run '$(OLDEST_TESTS)' -skip '/(mariadb|sqlite)'

# The tests of ./dialects in which goroutines meet: concurrent writes, lost connections and cancellation.
RACE_TESTS := NaiveComparison|ConcurrentWrites|Racing|Dense|ApplicationWrites|LostConnections|UnreadTail|ServerRestart|NoAnswer|Cancel|HoldsNoRow|GivesWay

test-race: tools
	CGO_ENABLED=1 go test -race -short ./reconcile/...
	CGO_ENABLED=1 go test -race ./dialects -run '$(RACE_TESTS)'

# Starts a Trino cluster, which the other targets do not need. TRINO_SKIP is a pattern of tests to leave out.
test-trino: tools
	@.ci/tools trino
	go test -timeout 14m -tags trino -skip '$(TRINO_SKIP)' ./dialects/trino

lint:
	@.ci/tools lint
	PATH="$(CACHE)/lint/bin:$$PATH" golangci-lint run ./...

# For example: make bench BENCH='-rows 200000 -run postgres'
bench: build tools
	@.ci/tools bench
	go run ./cmd/bench $(BENCH)

dist:
	deploy/package/build $(PLATFORMS)

clean:
	rm -rf bin dist
