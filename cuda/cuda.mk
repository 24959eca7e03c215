# A driver compiles only PTX no newer than itself, so the oldest toolkit that has wgmma makes it.
NVCC_PREFIX = $(TOOLS)/nvcc-12.0
PTX_TARGETS = 50 80 90a
KERNEL_SOURCES = $(wildcard cuda/kernel/* internal/standin/src/* cuda/testdata/*.cc)

LINT_PACKAGES += clang-format

.PHONY: ptx lint-cuda
lint: lint-cuda

# $(call compile-ptx,FOLDER). The paths are relative so that the output is the same everywhere.
compile-ptx = for target in $(PTX_TARGETS); do \
	(cd cuda/kernel && $(NVCC_PREFIX)/bin/nvcc -ccbin $(NVCC_PREFIX)/bin/x86_64-conda-linux-gnu-g++ -std=c++17 \
		-Werror all-warnings -I . -ptx -arch=compute_$$target -DCAPABILITY=$${target%a} walk.cu \
		-o $(1)/compute_$$target.ptx) || exit; done

ptx: $(NVCC_PREFIX)/bin/nvcc
	$(call compile-ptx,$(CURDIR)/cuda/ptx)

lint-cuda: lint-packages $(NVCC_PREFIX)/bin/nvcc
	clang-format --dry-run -Werror $(KERNEL_SOURCES)
	fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && $(call compile-ptx,$$fresh) && \
		{ diff -rq $$fresh cuda/ptx || { echo 'the PTX is stale: run make ptx' >&2; exit 1; }; }

$(NVCC_PREFIX)/bin/nvcc:
	@command -v micromamba >/dev/null || { echo 'install micromamba: it fetches the CUDA compiler' >&2; exit 1; }
	micromamba create -y -q -p $(NVCC_PREFIX) --override-channels -c conda-forge cuda-nvcc=12.0 gxx_linux-64=12
