# Runs the quick tests on a Mac. The full tier installs Debian packages, so it stays on Linux.
name: macOS

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update && rustup default stable
      - name: Do the main job with only the tools that macOS has
        run: |
          cargo build --locked
          HOME=$RUNNER_TEMP/home PATH=$PWD/target/debug:/usr/bin:/bin packaging/main-job git receipt
      # The tests' own scripts use GNU options, such as those of `sed -i` and `date -d`.
      - run: brew install coreutils gnu-sed
      - name: Run the quick tests
        run: |
          gnu=$(brew --prefix coreutils)/libexec/gnubin:$(brew --prefix gnu-sed)/libexec/gnubin
          PATH=$gnu:$PATH cargo test --locked --no-fail-fast
