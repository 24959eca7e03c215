# Workers behind real transports, on loopback. OpenSSH is part of "make test"; Slurm is not.
TEST_PACKAGES += openssh-server openssh-client

.PHONY: test-slurm

test-slurm:
	scripts/apt-install.sh iproute2 munge slurmctld slurmd slurm-client
	CI=true go test -count 1 -tags slurm -run TestSlurm -v ./test/workers
