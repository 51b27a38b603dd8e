# Judges a commit by its receipts, replays a sample of them, and runs the checks that they do not prove.
# Gitea takes this file and the action from the base branch, so a pull request cannot edit them.
name: Receipts

on:
  pull_request_target:
    types: [opened, reopened, synchronize, labeled]
  push:
    branches: [DEFAULT_BRANCH]

# Gitea heeds this from 1.26 on. Before that, every job has a token that can write.
permissions:
  contents: read

jobs:
  # Runs the project's code, and is given no secret.
  test:
    # Gitea asks nobody to approve this event, so the code of a fork waits for a maintainer's label.
    if: >-
      github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository ||
      contains(github.event.pull_request.labels.*.name, 'run-tests')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Install the project's toolchain here. Its dependencies come from each check's `setup`.
      - uses: ./.gitea/actions/git-receipt
        with:
          task: test
          sample: 10
          repository: ${{ vars.GIT_RECEIPT_REPOSITORY }}
          release: ${{ vars.GIT_RECEIPT_RELEASE }}
          checksum: ${{ vars.GIT_RECEIPT_CHECKSUM }}
          source: ${{ vars.GIT_RECEIPT_SOURCE }}
          rev: ${{ vars.GIT_RECEIPT_REV }}
      # Later versions of the artifact actions refuse every server but GitHub's.
      - uses: actions/upload-artifact@v3
        if: ${{ !cancelled() }}
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts

  # Holds the key, and runs none of the project's code.
  record:
    needs: test
    if: ${{ !cancelled() && needs.test.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v3
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
      - uses: ./.gitea/actions/git-receipt
        with:
          task: record
          forge: gitea
          key: ${{ secrets.RECEIPT_SECRET_KEY }}
          token: ${{ github.token }}
          repository: ${{ secrets.RECEIPT_REPOSITORY || vars.GIT_RECEIPT_REPOSITORY }}
          release: ${{ vars.GIT_RECEIPT_RELEASE }}
          checksum: ${{ vars.GIT_RECEIPT_CHECKSUM }}
          source: ${{ vars.GIT_RECEIPT_SOURCE }}
          rev: ${{ vars.GIT_RECEIPT_REV }}
