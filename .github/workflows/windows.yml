name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  installer:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Install NSIS
        run: |
          choco install nsis --yes --no-progress
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\NSIS"
      - name: Build the installer
        run: python installer/build.py
      - name: Install it, run selftest and the other commands, upgrade and remove it
        run: python installer/check.py setup
      - uses: actions/upload-artifact@v4
        with:
          name: installer
          path: dist/*-setup.exe
          compression-level: 0
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: screenshots
          path: build/smoke-test/selftest

  tests:
    runs-on: windows-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Test
        run: python installer/bootstrap.py test
        env:
          CI: "" # tests that need the public data sets or Debian's programs are then skipped
