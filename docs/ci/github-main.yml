# Records main after a merge, whose tree nobody may have tested yet.
name: Record main

on:
  push:
    branches: [main]

permissions:
  contents: read

env:
  REVISION: ${{ github.sha }}
  POLICY: ${{ github.sha }}

jobs:
  # Runs the project's code, with no secret and a token that can only read.
  record:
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
      - name: Run the checks
        run: git receipt run --clean --rev "$REVISION" --policy "$POLICY" --trigger webhook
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
    needs: record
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
