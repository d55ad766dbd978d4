PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# One thread for every library, and BLAS free to use the whole processor.
ONE_THREAD := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1

.PHONY: run test lint test-browser check-full bench bench-scale results

run: .venv/.app .venv/.kernels
	$(BIN)/streamlit run app.py

test: .venv/.dev .venv/.kernels
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-browser: .venv/.dev .venv/.kernels
	$(BIN)/pytest -q -m browser

check-full: lint test test-browser .venv/.peers
	$(BIN)/pytest -q -m slow

bench: .venv/.peers .venv/.kernels
	$(ONE_THREAD) $(BIN)/python -m benchmarks.kernels
	$(ONE_THREAD) $(BIN)/python -m benchmarks.kernels --avx2
	$(ONE_THREAD) $(BIN)/python -m benchmarks.learned
	$(BIN)/python -m benchmarks.indexing
	$(BIN)/python -m benchmarks.interfaces
	$(BIN)/python -m benchmarks.sift
	$(BIN)/python -m benchmarks.copies

bench-scale: .venv/.dev .venv/.kernels
	$(BIN)/python -m benchmarks.scale

results: .venv/.dev .venv/.kernels
	$(BIN)/python -m benchmarks.record

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/.app

.venv/.peers: .venv/.dev
	$(BIN)/python -m pip install -q -e '.[peers]'
	touch $@

# numba's cache does not notice a change to a helper in another file.
.venv/.kernels: $(shell grep -rlE '@(inlined|kernel)' cbir_core --include='*.py') cbir_core/jit.py | $(BIN)/python
	find cbir_core -name '*.nb[ic]' -delete
	touch $@
