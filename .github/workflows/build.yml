name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          # The API check builds each release from the history.
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - if: runner.os != 'Windows'
        run: mvn -B verify -Plong
      - if: runner.os == 'Linux'
        run: .ci/api.sh && node --test e2e/outside/upgrade.test.mjs
      # The gauntlet finds processes through /proc.
      - if: runner.os == 'Linux'
        run: node gauntlet/gauntlet.mjs --slack 4
      # The other suites need a POSIX shell and signals.
      - if: runner.os == 'Windows'
        run: |
          mvn -B -DskipTests -pl cli -am package
          e2e/install.sh
          node --test e2e/src/test/js/windows.long.test.mjs

      - run: cli/bundle.sh
      - uses: actions/upload-artifact@v4
        with:
          name: mcpvisor-${{ runner.os }}
          path: |
            cli/target/*.tar.gz
            cli/target/*.zip
