# PySpark and ONNX Runtime are not made for 3.15 yet, so .python-version says 3.14.
PYTHON ?= python$(shell cat .python-version)
LATEST_PYTHON ?= python3.15
DATABRICKS_PYTHON ?= python3.11
VENV := $(CURDIR)/.venv
READY := .venv/.ready
export PATH := $(VENV)/bin:$(PATH)
# glibc hands large blocks back after every training step, and taking them again costs a fifth of the time.
KEEP_MEMORY := MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=2000000000
REPRODUCE := $(KEEP_MEMORY) python -m baselines.reproduce $(if $(TABLE),--table $(TABLE)) $(if $(VECTORS),--vectors "$(VECTORS)")
PYTEST := -m pytest -q --numprocesses 2 --dist loadfile --no-loadscope-reorder
# These start Spark clusters and servers of their own.
CLUSTER_TESTS := tests/spark/test_cluster.py tests/spark/test_submit.py tests/engines/test_agreement.py
SPARK35_TESTS := tests/scoring tests/kernels tests/model tests/calibration tests/training tests/test_detector.py \
	$(addprefix tests/spark/test_,transform.py score.py prepare.py) tests/engines/test_agreement.py tests/analysis
LATEST_TESTS := tests/text tests/model tests/test_detector.py tests/test_cli.py tests/analysis/test_investigate.py \
	tests/spark/test_transform.py

.PHONY: setup setup-all demo test horovod test-cluster test-spark35 test-latest lint reproduce-local reproduce-full \
	contest planted behaviour distil starter starter-check bench

setup: $(READY)

setup-all: horovod .venv-latest/.ready .venv-spark35/.ready .venv-connect/.ready

$(READY): requirements-dev.txt pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -r requirements-dev.txt -e ".[spark,hf]"
	touch $@

demo: $(READY)
	.venv/bin/rsbe report --input demo/reviews.csv --output results/demo/report.html --overwrite

# Two processes test at once, and torch's threads would spin for each other's cores.
test test-cluster test-spark35 test-latest: export OMP_NUM_THREADS = 1

test: $(READY)
	scripts/on-loopback .venv/bin/python $(PYTEST) -m "not petastorm" $(addprefix --ignore=,$(CLUSTER_TESTS))

horovod: $(READY)
	.venv/bin/python -c "import horovod.torch" 2>/dev/null || scripts/build-horovod .venv/bin/python

test-cluster: horovod
	scripts/on-loopback .venv/bin/python -m pytest -q $(CLUSTER_TESTS)

.venv-spark35/.ready: requirements-spark35.txt pyproject.toml
	test -x .venv-spark35/bin/python || $(DATABRICKS_PYTHON) -m venv .venv-spark35
	.venv-spark35/bin/python -m pip install --quiet -r requirements-spark35.txt -e .
	touch $@

# PySpark 3.5 ships no Connect server, and a server's workers need their client's Python.
.venv-connect/.ready: requirements-spark35.txt pyproject.toml
	test -x .venv-connect/bin/python || $(DATABRICKS_PYTHON) -m venv .venv-connect
	.venv-connect/bin/python -m pip install --quiet -e ".[connect]" $$(grep ^pyspark requirements-dev.txt) $$(grep ^torch requirements-spark35.txt)
	touch $@

test-spark35: .venv-spark35/.ready .venv-connect/.ready
	RSBE_CONNECT_SERVER_PYTHON=$(CURDIR)/.venv-connect/bin/python scripts/on-loopback .venv-spark35/bin/python $(PYTEST) $(SPARK35_TESTS)

# What a user gets today: the newest Python, and the newest release of each library.
.venv-latest/.ready: pyproject.toml
	test -x .venv-latest/bin/python || $(LATEST_PYTHON) -m venv .venv-latest
	.venv-latest/bin/python -m pip install --quiet -e ".[spark,hf]" pytest pytest-timeout pytest-xdist hypothesis psutil
	touch $@

test-latest: .venv-latest/.ready
	scripts/on-loopback .venv-latest/bin/python $(PYTEST) $(LATEST_TESTS)

lint: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

reproduce-local reproduce-full: reproduce-%: $(READY)
	$(REPRODUCE) $*

contest: $(READY)
	$(KEEP_MEMORY) python -m baselines.contest

planted: $(READY)
	$(KEEP_MEMORY) python -m baselines.planted

behaviour: $(READY)
	python -m baselines.behaviour

.venv-starter/.ready: requirements-starter.txt pyproject.toml
	test -x .venv-starter/bin/python || $(PYTHON) -m venv .venv-starter
	.venv-starter/bin/python -m pip install --quiet -r requirements-starter.txt -e .
	touch $@

distil: .venv-starter/.ready
	$(KEEP_MEMORY) .venv-starter/bin/python -m starter.distil

starter: .venv-starter/.ready
	.venv-starter/bin/python -m starter.generate --workers 2
	$(KEEP_MEMORY) .venv-starter/bin/python -m starter.build --workers 2
	.venv-starter/bin/python -m starter.check --peers

starter-check: $(READY)
	python -m starter.check

bench: $(READY)
	scripts/on-loopback .venv/bin/python -m benchmarks $(ONLY)
