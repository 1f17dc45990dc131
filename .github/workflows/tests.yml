# The quick tests on each system, installed as on a machine without `make`.
name: Tests

on:
  push:
    branches: [main, master]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11"}
          - {os: ubuntu-24.04-arm, python: "3.13"}
          - {os: macos-latest, python: "3.12"}
          - {os: macos-15-intel, python: "3.12"}
          - {os: windows-latest, python: "3.12"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - run: python -m pip install --constraint constraints.txt --editable '.[test]'
      - run: opwright generate --check
      - run: opwright diff .ci/baseline
      - run: opwright build java
      # With CI set, a test that lacks an optional tool fails instead of skipping.
      - run: CI='' python -m pytest -n auto -m 'not slow'
