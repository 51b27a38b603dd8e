# Builds every package for every platform, and tries each where it was built. For a tag, it attaches them to a
# draft release. It publishes to no registry: packaging/README.md has those steps.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update && rustup default stable
      - name: Refuse a tag that is not the crate's version
        if: github.ref_type == 'tag'
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: packaging/build ${{ matrix.target }} target/packages
      - run: packaging/check target/packages
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/packages

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: built
      # Each platform has built the same npm launcher, of which one copy is kept.
      - run: mkdir packages && for file in built/*/*; do cp "$file" packages; done
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" packages/*
        env:
          GH_TOKEN: ${{ github.token }}
