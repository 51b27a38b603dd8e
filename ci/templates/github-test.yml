# Judges a commit by its receipts, replays a sample of them, and runs the checks that they do not prove.
# It runs the project's code, so it has no secret and a token that can only read. "Record receipts" follows it.
name: Receipts

on:
  pull_request:
  merge_group:
  push:
    branches: [DEFAULT_BRANCH]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      # Install the project's toolchain here. Its dependencies come from each check's `setup`.
      - uses: ./.github/actions/git-receipt
        with:
          task: test
          sample: 10
          # Where git-receipt comes from: the folder of its archive and that archive's SHA-256; or `source` and `rev`.
          # A variable would not do, since GitHub gives none to the pull request of a fork.
          release: ""
          checksum: ""
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
          overwrite: true
          retention-days: 7
