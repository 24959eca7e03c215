CPU = search/internal/cpu
TEST_PACKAGES += qemu-user

.PHONY: cpu-lint cpu-test-arm64

lint: cpu-lint
test: cpu-test-arm64

# The generator is a module of its own, which ./... doesn't reach. The assembly is generated again
# in a copy, so that a stale file fails whether or not it was committed.
cpu-lint: $(GOLANGCI_LINT)
	cd $(CPU)/gen && go vet ./... && $(GOLANGCI_LINT) run ./...
	GOARCH=arm64 go vet ./$(CPU)
	copy=$$(mktemp -d) && trap 'rm -r "$$copy"' EXIT && cp -r $(CPU)/. "$$copy" && rm "$$copy"/*.s && \
		(cd "$$copy" && go generate *_amd64.go) && \
		{ diff -rq $(CPU) "$$copy" || { echo "the assembly is stale: run go generate ./$(CPU)" >&2; exit 1; }; }

cpu-test-arm64: test-packages
	GOARCH=arm64 go test -exec qemu-aarch64 ./$(CPU)
