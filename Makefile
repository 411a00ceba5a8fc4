MODULES := . $(patsubst %/go.mod,%,$(wildcard examples/go.mod bench/go.mod))
VERSION ?= $(shell git describe --tags --always --dirty)

# Test binaries start database servers and nodes of their own, so few run at once.
TESTFLAGS ?= -p 2

# each runs a command in every module, and fails if it failed in any.
each = @status=0; for m in $(MODULES); do echo "$$m: $(1)"; (cd $$m && $(1)) || status=1; done; exit $$status

.PHONY: test lint build cross check release
.NOTPARALLEL:

test:
	$(call each,go test -race $(TESTFLAGS) ./...)

lint:
	$(call each,go vet ./...)
	$(call each,golangci-lint run)

build:
	$(call each,go build -o /dev/null ./...)

# The code is never run, so it is not worth optimising.
cross:
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' ./...

check: build lint cross test

release:
	go run ./internal/release $(VERSION)
