# Judges a commit by its receipts, replays a sample of them, and runs the checks that they do not prove.
# Gitea takes this file and the action from the base branch, so a pull request cannot edit them.
name: Receipts

on:
  pull_request_target:
    types: [opened, reopened, synchronize, labeled]
  push:
    branches: [DEFAULT_BRANCH]

permissions:
  contents: read

jobs:
  # Runs the project's code, and is given no secret.
  test:
    # Gitea asks nobody to approve this event, so the code of a fork, or of a push to refs/for/, runs only
    # as a maintainer gives it the label.
    if: >-
      github.event_name == 'push' ||
      (github.event.pull_request.head.repo.full_name == github.repository && !startsWith(github.event.pull_request.head.ref, 'refs/')) ||
      (startsWith(github.event.action, 'label') && contains(github.event.pull_request.labels.*.name, 'run-tests'))
    runs-on: ubuntu-latest
    steps:
      # Delete this step only if whoever can start this job may push anyway.
      - name: Make sure that this job cannot write
        env:
          TOKEN: ${{ github.token }}
        run: |
          version=$(curl -fsS -H "Authorization: token $TOKEN" "$GITHUB_SERVER_URL/api/v1/version")
          if echo "$version" | grep -qE '["-]1\.([0-9]|1[0-9]|2[0-5])\.'; then
            echo "This server may give the tests a token that can write. Gitea heeds permissions from 1.26 on: $version"
            exit 1
          fi
      - uses: actions/checkout@v4
      # Install the project's toolchain here. Its dependencies come from each check's `setup`.
      - uses: ./.gitea/actions/git-receipt
        with:
          task: test
          sample: 10
          # Where git-receipt comes from: the folder of its archive and that archive's SHA-256; or `source` and `rev`.
          release: ""
          checksum: ""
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
    steps:
      # For a fork's pull request, the job's own token can never write.
      - uses: actions/checkout@v4
        with:
          token: ${{ secrets.RECEIPT_TOKEN }}
      - uses: actions/download-artifact@v3
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
      - uses: ./.gitea/actions/git-receipt
        with:
          task: record
          forge: gitea
          key: ${{ secrets.RECEIPT_SECRET_KEY }}
          token: ${{ secrets.RECEIPT_TOKEN }}
          repository: ${{ secrets.RECEIPT_REPOSITORY }}
          # Where git-receipt comes from: the folder of its archive and that archive's SHA-256; or `source` and `rev`.
          release: ""
          checksum: ""
