name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  zips:
    runs-on: ubuntu-24.04-arm # where PyTorch is small. It builds the zips of every platform.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python build.py check
      - run: python build.py zip --platforms all
      - run: python build.py zip --slim
      - run: gh release create "$GITHUB_REF_NAME" dist/*.zip --draft --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
