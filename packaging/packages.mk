PREFIX ?= /usr/local
DIST ?= dist
ARCHES ?= amd64 arm64
MAINTAINER ?= The onionctl authors <onionctl@example.org>
# Every time in a package is the last commit's, so that one commit always gives the same bytes.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 315532800)

NFPM = $(TOOLS)/nfpm-v2.48.0/nfpm
MD2MAN = $(TOOLS)/go-md2man-v2.0.7/go-md2man

TEST_PACKAGES += lintian rpm rpmlint man-db

.PHONY: install packages manual-lint

# Values reach the recipes through the environment, where no character is special.
export PREFIX DESTDIR DIST MAINTAINER
PACKAGING_ENV = VERSION=$(VERSION) SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) NFPM="$(NFPM)" MD2MAN="$(MD2MAN)"

install: build $(MD2MAN)
	install -D bin/onionctl "$$DESTDIR$$PREFIX/bin/onionctl"
	$(PACKAGING_ENV) ONIONCTL=bin/onionctl packaging/install-data.sh

packages: $(NFPM) $(MD2MAN)
	mkdir -p "$$DIST"
	cd "$$DIST" && rm -rf .stage SHA256SUMS onionctl[-_]*.deb onionctl-*.rpm onionctl-*.tar.gz
	$(GO_BUILD) -o "$$DIST/.stage/onionctl" ./cmd/onionctl
	$(PACKAGING_ENV) ONIONCTL="$$DIST/.stage/onionctl" DESTDIR="$$DIST/.stage/data" PREFIX=/usr packaging/install-data.sh
	set -e; for arch in $(ARCHES); do \
		GOOS=linux GOARCH=$$arch $(GO_BUILD) -o "$$DIST/.stage/$$arch/onionctl" ./cmd/onionctl; \
		$(PACKAGING_ENV) packaging/pack.sh "$$DIST/.stage" $$arch; \
	done
	cd "$$DIST" && rm -r .stage && sha256sum onionctl[-_]*.deb onionctl-*.rpm onionctl-*.tar.gz >SHA256SUMS

lint: manual-lint

manual-lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run --build-tags manual ./cmd/onionctl

$(NFPM):
	GOBIN=$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

$(MD2MAN):
	GOBIN=$(@D) go install github.com/cpuguy83/go-md2man/v2@v2.0.7
