# Signs and pushes what "Receipts" has made, and posts the statuses. It holds the key, and runs none of the
# project's code. GitHub takes this file and the action from the default branch, so a pull request cannot edit them.
name: Record receipts

on:
  workflow_run:
    workflows: [Receipts]
    types: [completed]

permissions: {}

jobs:
  record:
    if: github.event.workflow_run.conclusion == 'success' || github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    environment: receipts
    permissions:
      actions: read
      contents: write
      statuses: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: ./.github/actions/git-receipt
        with:
          task: record
          key: ${{ secrets.RECEIPT_SECRET_KEY }}
          token: ${{ github.token }}
          repository: ${{ secrets.RECEIPT_REPOSITORY }}
          # Where git-receipt comes from: the folder of its archive and that archive's SHA-256; or `source` and `rev`.
          release: ""
          checksum: ""
