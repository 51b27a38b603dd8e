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
          repository: ${{ vars.GIT_RECEIPT_REPOSITORY }}
          release: ${{ vars.GIT_RECEIPT_RELEASE }}
          checksum: ${{ vars.GIT_RECEIPT_CHECKSUM }}
          source: ${{ vars.GIT_RECEIPT_SOURCE }}
          rev: ${{ vars.GIT_RECEIPT_REV }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
          overwrite: true
          retention-days: 7
