# Acts as a second host for a pull request. GitHub takes a workflow_run workflow from the default
# branch, so the pull request cannot edit the job that holds the key.
name: Replay receipts

on:
  workflow_run:
    workflows: [Check receipts]
    types: [completed]

permissions:
  contents: read

env:
  REVISION: ${{ github.event.workflow_run.head_sha }}
  POLICY: ${{ github.sha }}

jobs:
  # Runs the project's code, with no secret and a token that can only read.
  replay:
    runs-on: ubuntu-latest
    steps:
      - name: Install git-receipt
        env:
          SOURCE: ${{ vars.GIT_RECEIPT_SOURCE }}
          VERSION: ${{ vars.GIT_RECEIPT_REV }}
        run: cargo install --locked --git "$SOURCE" --rev "$VERSION" git-receipt
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - name: Fetch receipts
        run: |
          git fetch origin "$REVISION"
          git receipt fetch origin
      # Install the project's toolchain here.
      - name: Replay what a trusted key ran
        run: git receipt verify "$REVISION" --local --policy "$POLICY"
      - name: Export, whether it passed or not
        if: ${{ !cancelled() }}
        run: git receipt export "$REVISION" --policy "$POLICY" -o "$RUNNER_TEMP/receipts"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
          overwrite: true

  # Holds the key, and runs none of the project's code.
  sign:
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    environment: receipts
    permissions:
      contents: write
    steps:
      - name: Install git-receipt
        env:
          SOURCE: ${{ vars.GIT_RECEIPT_SOURCE }}
          VERSION: ${{ vars.GIT_RECEIPT_REV }}
        run: cargo install --locked --git "$SOURCE" --rev "$VERSION" git-receipt
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v8
        with:
          name: receipts
          path: ${{ runner.temp }}/receipts
      - name: Countersign and push
        env:
          SECRET_KEY: ${{ secrets.RECEIPT_SECRET_KEY }}
          GIT_RECEIPT_KEY: ${{ runner.temp }}/key
        run: |
          trap 'rm -f "$GIT_RECEIPT_KEY"' EXIT
          (umask 077 && printf '%s\n' "$SECRET_KEY" > "$GIT_RECEIPT_KEY")
          git fetch origin "$REVISION"
          git receipt fetch origin
          git receipt import "$RUNNER_TEMP/receipts" --sign --rev "$REVISION" --policy "$POLICY"
          git receipt push origin
