#!/bin/sh
# Runs the end-to-end tests that are written for Node.
# Usage: run.sh [TEST FILE...]
set -eu
cd "$(dirname "$0")/.."

e2e/install.sh
./mcpvisor --version
[ $# -gt 0 ] || set -- e2e/src/test/js/*.test.mjs
exec node --test --test-reporter=spec --test-concurrency=2 --test-timeout=600000 "$@"
