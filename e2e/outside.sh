#!/bin/sh
# Installs the libraries, and runs the programs of docs/library.md in Maven projects that are not this one.
set -eu
cd "$(dirname "$0")/.."
mvn -B -q -Dmaven.test.skip -Dquick -pl bom,adapters/spring-boot-starter,adapters/langchain4j -am install
exec node --test --test-concurrency=1 e2e/outside/applications.test.mjs
