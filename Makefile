PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/ready
PIP := "$(BIN)/pip" install --quiet --disable-pip-version-check -c constraints.txt
NBCLOZE := "$(BIN)/nbcloze"
PYTEST := "$(BIN)/pytest" --numprocesses auto --maxprocesses 4 --dist loadfile
SLOW_TESTS := $(addprefix grader_tests/,assignments idioms golden test_installed.py)

.PHONY: help demo test test-slow lint ranges older-linux browser audit release grade lab bench

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: $(READY) ## Take a made-up class from an LMS download to the report, in demo/
	rm -rf demo
	$(NBCLOZE) init demo
	cd demo && $(NBCLOZE) release penguins
	cd demo && $(NBCLOZE) simulate penguins --students 12 --download canvas.zip
	cd demo && $(NBCLOZE) collect penguins canvas.zip --roster canvas-roster.csv
	@# The exit code 3 says that someone is held, as one made-up student should be.
	cd demo && { $(NBCLOZE) grade || [ $$? = 3 ]; }
	cd demo && $(NBCLOZE) export penguins --format csv --to grades.csv
	cd demo && $(NBCLOZE) report
	@echo
	@echo "Open a student's page:  demo/feedback/demo-003-wrong/penguins/penguins.html"
	@echo "Open the class report:  demo/report.html"
	@echo "Mark written answers:   cd demo && ../.venv/bin/nbcloze serve"

test: lint browser ## Run lint, types and all but the slow tests
	$(PYTEST) $(addprefix --ignore=,$(SLOW_TESTS))

test-slow: browser ## Test the assignments, the idioms against nbgrader, golden results and the wheel
	$(PYTEST) $(SLOW_TESTS)

ranges: browser ## Test the lowest and newest Python and libraries allowed (needs micromamba)
	.ci/ranges lowest
	.ci/ranges newest

lint: $(READY) ## Run lint, types and the import rules
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

older-linux: $(READY) ## Test the sandbox on Linux 6.1 under QEMU (needs Debian 12, and installs QEMU)
	"$(BIN)/python" -m grader_tests.sandbox.older_linux

audit: $(READY) ## Test the tests of every assignment in source/
	$(NBCLOZE) audit

release: $(READY) ## Write release/ from source/
	$(NBCLOZE) release

grade: $(READY) ## Grade submitted/, and write feedback/
	$(NBCLOZE) grade

lab: $(READY) ## Start JupyterLab, with formgrader in its Nbgrader menu
	PATH="$(BIN):$$PATH" jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

bench: $(READY) ## Time nbcloze against nbgrader and otter-grader
	$(PIP) -e ".[bench]"
	"$(BIN)/python" -m benchmarks $(ARGS)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) -e ".[course,cluster,dev]"
	touch $@

# Tests open pages in Chromium: the system's if there is one, else Debian's, else Playwright's.
browser: $(READY)
	@[ -n "$$CHROMIUM" ] || command -v chromium || command -v chromium-browser \
	  || command -v google-chrome \
	  || { [ "$$(id -u)" = 0 ] && grep -qx ID=debian /etc/os-release && apt-get update -qq \
	       && apt-get install -y -qq chromium fonts-dejavu-core >/dev/null; } \
	  || "$(BIN)/playwright" install chromium
