name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.14", "3.12"]
        include:
          - python: "3.14"
            libraries: PyQt6 PyQt6-WebEngine
          - python: "3.12"
            libraries: -r .ci/installer-pins.txt
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      OMP_NUM_THREADS: "1"
      OPENBLAS_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install the system libraries that Qt needs
        if: runner.os == 'Linux'
        run: make libraries
      - name: Install the OpenMP library that XGBoost needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install ${{ matrix.libraries }} -e ".[test,dask,ecg-formats]"
      # The tests on public data skip, as that data is no part of the repository.
      - run: python -m pytest -q -n auto --maxprocesses 4
