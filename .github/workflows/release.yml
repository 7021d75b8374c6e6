name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Every system's class caches must be made for the same jar, so it is built once.
  program:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: mvn -B verify
      - name: Check that the tag is the version
        run: test -f "cli/target/mcpvisor-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: program
          path: |
            cli/target/*.tar.gz
            cli/target/*.zip

  system:
    needs: program
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          name: program
          path: cli/target
      - run: npm/pack.sh
      - name: Install the packages, and run them
        run: |
          npm install --global --offline ./cli/target/*.tgz
          mcpvisor --version
      - uses: actions/upload-artifact@v4
        with:
          name: system-${{ matrix.os }}
          path: |
            cli/target/*.tgz
            cli/target/mcpvisor-*-*-*.tar.gz

  publish:
    needs: system
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
      - name: Publish each system's package, and then the one that depends on them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./system-*/mcpvisor-{linux,darwin,win32}-*.tgz; do npm publish --access public "$package"; done
          npm publish "./system-ubuntu-22.04/mcpvisor-${GITHUB_REF_NAME#v}.tgz"
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./program/* ./system-*/*.tar.gz
