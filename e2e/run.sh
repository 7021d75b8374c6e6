#!/bin/sh
# Runs the end-to-end tests, after installing the npm packages that they need if those have changed.
# Usage: run.sh [TEST FILE...]
set -eu
cd "$(dirname "$0")/.."

if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --no-audit --no-fund --ignore-scripts
  cp package-lock.json node_modules/.installed
fi
./mcpvisor --version
[ $# -gt 0 ] || set -- e2e/src/test/js/*.test.mjs
exec node --test --test-reporter=spec --test-concurrency=2 --test-timeout=240000 "$@"
