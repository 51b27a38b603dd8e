# Judges a pull request by its receipts. It runs none of the project's code and holds no key.
name: Check receipts

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
      REVISION: ${{ github.event.pull_request.head.sha }}
    steps:
      - name: Install git-receipt
        # GitHub gives a fork's pull request no variables. To serve those, write the two values here.
        env:
          SOURCE: ${{ vars.GIT_RECEIPT_SOURCE }}
          VERSION: ${{ vars.GIT_RECEIPT_REV }}
        run: cargo install --locked --git "$SOURCE" --rev "$VERSION" git-receipt
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      - name: Fetch receipts
        env:
          FORK: ${{ github.event.pull_request.head.repo.clone_url }}
        run: |
          git receipt fetch origin
          git receipt fetch "$FORK" || echo "The receipts of the fork could not be fetched."
      # To ask for receipts on every commit, write "$BASE..$REVISION" for "$REVISION".
      - name: Check the tip
        run: |
          git receipt export "$REVISION" --policy "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY"
          git receipt check "$REVISION" --policy "$BASE"
