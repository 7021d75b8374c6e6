#!/bin/sh
# Installs the libraries, and runs the programs of docs/library.md in Maven projects that are not this one.
set -eu
cd "$(dirname "$0")/.."
mvn -B -q -DskipTests -Dmaven.javadoc.skip -pl bom,adapters/spring-boot-starter,adapters/langchain4j -am install
exec node --test --test-reporter=spec e2e/outside/applications.test.mjs
