# `make demo` and `make test` do all their own set-up. doc/install.md lists the other targets.

# Orange needs openTSNE, which has no build for a Python newer than that of .python-version.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN = $(VENV)/bin
QT ?= PyQt6 PyQt6-WebEngine
EXAMPLE ?= orangecontrib/funcboost/tutorials/10-explain-spectra.ows

# What Qt's wheels need from Debian or Ubuntu. macOS needs nothing.
LIBRARIES = fonts-dejavu-core, libasound2t64 | libasound2, libdbus-1-3, libegl1, libfontconfig1, \
	libgbm1, libgl1, libglib2.0-0t64 | libglib2.0-0, libgssapi-krb5-2, libnss3, libxcb-cursor0, \
	libxcb-icccm4, libxcb-image0, libxcb-keysyms1, libxcb-randr0, libxcb-render-util0, \
	libxcb-shape0, libxcb-xinerama0, libxcomposite1, libxdamage1, libxi6, libxkbcommon-x11-0, \
	libxkbfile1, libxrandr2, libxtst6$(shell $(PYTHON) -c "import ensurepip" 2>/dev/null || echo ", python3-venv")

ifeq ($(shell id -u),0)
export QTWEBENGINE_DISABLE_SANDBOX = 1# WebEngine refuses to start as root
else
SUDO = sudo
endif

.PHONY: demo test lint screenshots fixtures libraries compare speed

demo: $(VENV)/installed
	@if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ] || [ "$$(uname)" = Darwin ]; \
	then $(BIN)/python -m Orange.canvas --no-welcome $(EXAMPLE); \
	else $(BIN)/funcboost run $(EXAMPLE); fi

test: $(VENV)/installed-for-tests
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

screenshots: $(VENV)/installed
	$(BIN)/python doc/screenshots.py

fixtures: $(VENV)/installed
	$(BIN)/python tests/saved_work/write.py

compare: $(VENV)/installed
	$(BIN)/python benchmarks/logitboost.py $(ONLY)

# The peers pin other versions of our libraries, so they get an environment of their own.
speed: .venv-peers/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv-peers/bin/python benchmarks/speed.py $(ONLY)

.venv-peers/installed: setup.py benchmarks/peers.txt | libraries
	$(PYTHON) -m venv --clear .venv-peers
	.venv-peers/bin/python -m pip install -q $(QT) -r benchmarks/peers.txt -e .
	@touch $@

libraries:
	@if command -v apt-get >/dev/null && \
	    apt-get satisfy --simulate "$(LIBRARIES)" 2>&1 | grep -qE "^(Inst |E:)"; then \
	    echo "Installing the system libraries that Qt needs."; $(SUDO) apt-get update -q; \
	    $(SUDO) apt-get satisfy -qy --no-install-recommends "$(LIBRARIES)"; fi

$(VENV)/installed: setup.py | libraries
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 12) else \
	"Python 3.12 or newer is needed. Name one, as in: make demo PYTHON=python3.14")'
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/python -m pip install -q $(QT) -e .
	@touch $@

$(VENV)/installed-for-tests: $(VENV)/installed
	$(BIN)/python -m pip install -q -e ".[test,dask,ecg-formats]"
	@touch $@
