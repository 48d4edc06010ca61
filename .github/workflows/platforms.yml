name: Platforms
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  install-and-retarget:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, blender: choco install blender --no-progress, bin: Scripts }
          - { os: macos-latest, blender: brew install --cask blender, bin: bin }
          - { os: ubuntu-latest, blender: sudo snap install blender --classic, bin: bin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: ${{ matrix.blender }}
      - run: python build.py zip
      - name: Install the zip into a new profile, then retarget, blend, learn a style and generate
        run: >
          .venv/${{ matrix.bin }}/python -m tools.test_in_blender --full
          tests/blender/operators/test_retarget.py
          tests/blender/operators/test_blend_and_style.py
          tests/blender/operators/test_generate.py
      - name: The worker, downloads, and the device against the CPU
        run: .venv/${{ matrix.bin }}/python -m pytest tests/worker tests/backend/network
