VERSION ?= 0.1.0
GO_BUILD = CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags '-s -w -X main.version=$(VERSION)'

# Build tools are kept outside the checkout, each under its version.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/onionctl
GOLANGCI_LINT = $(TOOLS)/golangci-lint-v2.15.0/golangci-lint

# The makefiles included below add to these.
TEST_PACKAGES = tor iproute2 g++ age python3 git
LINT_PACKAGES = shellcheck

.PHONY: build build-windows run test test-packages go-test lint lint-packages

build:
	$(GO_BUILD) -o bin/onionctl ./cmd/onionctl

run: build
	@command -v tor >/dev/null || scripts/apt-install.sh tor
	bin/onionctl apply -c examples/quickstart.yaml

# On Windows onionctl searches, but manages no Tor.
WINDOWS_PACKAGES = --tests=false ./cmd/onionctl ./cuda/... ./search/... ./internal/console ./internal/durable ./internal/secret

build-windows:
	GOOS=windows GOARCH=amd64 $(GO_BUILD) -o bin/onionctl.exe ./cmd/onionctl

test: go-test build-windows

test-packages:
	scripts/apt-install.sh $(TEST_PACKAGES)

# Go's cache cannot see what the end-to-end tests build and start.
go-test: test-packages
	go test -count 1 -timeout 25m ./...

lint: lint-packages $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	$(GOLANGCI_LINT) run --build-tags slurm ./test/workers
	GOOS=windows $(GOLANGCI_LINT) run $(WINDOWS_PACKAGES)
	git ls-files '*.sh' .ci/run | xargs shellcheck

lint-packages:
	scripts/apt-install.sh $(LINT_PACKAGES)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

include $(wildcard cuda/*.mk search/internal/cpu/*.mk packaging/*.mk test/*.mk)
