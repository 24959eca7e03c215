TEST_PACKAGES += ansible-core openssh-client
LINT_PACKAGES += ansible-core ansible-lint flake8 mypy

.PHONY: ansible-lint

lint: ansible-lint

ansible-lint: lint-packages
	@grep -qxF 'version: $(VERSION)' packaging/ansible/galaxy.yml || \
		{ echo 'set "version: $(VERSION)" in packaging/ansible/galaxy.yml, as in the Makefile' >&2; exit 1; }
	cd packaging/ansible && flake8 plugins && mypy plugins/modules/*.py
	cd packaging/ansible && LC_ALL=C.UTF-8 ansible-lint --strict </dev/null
