# What internal/tortest needs to boot containers. Their root is cached with the other tools.
TEST_PACKAGES += mmdebstrap systemd-container procps
export ONIONTEST_TOOLS = $(TOOLS)
