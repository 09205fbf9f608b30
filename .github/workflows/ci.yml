name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.12"]  # those for which MediaPipe has wheels
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      # The runner has Firefox; the script installs what else the browser tests need.
      - run: bash .ci/run

  compatibility:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        check: [packages, lowest, python3.13]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: |  # The last is the default.
            3.13
            3.11
      - run: bash .ci/compatibility ${{ matrix.check }}
