#!/bin/sh
# Tests each way of installing, outside the checkout. Run mvn package first. The install from a clone takes the last commit.
set -eu
root=$(CDPATH='' cd -P -- "$(dirname "$0")/.." && pwd)
version=$(sed -n 's|.*<version>\(.*\)</version>|\1|p' "$root/pom.xml" | head -n 1)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"

recovers() {
  [ "$("$1" --version)" = "mcpvisor $version" ]
  node "$root/gauntlet/gauntlet.mjs" --slack 4 --launch "'$1' serve --config {config} --port {port}" --attach "'$1' attach -- {command}" \
    crash/next-call-works attach/rides-out
}

# Root can write even to a read-only folder, so this compares listings to show that nothing was written.
recovers_from_archive() {
  mkdir "$2"
  tar -xzf "$1" -C "$2" --strip-components=1
  chmod -R a-w "$2"
  before=$(ls -lR "$2")
  recovers "$scratch/$2/bin/mcpvisor"
  [ "$(ls -lR "$2")" = "$before" ]
}

echo "The portable archive"
recovers_from_archive "$root/cli/target/mcpvisor-$version.tar.gz" "portable archive"

echo "The self-contained archive, with no other Java"
bundle=$("$root/cli/bundle.sh")
(
  export JAVA_HOME="$scratch/none"
  recovers_from_archive "$bundle" "with its own Java"
  # These tests use the JDK modules that jlink might have left out.
  TESTED_LAUNCHER="$scratch/with its own Java/bin/mcpvisor" node --test --test-reporter=dot \
    --test-name-pattern='TLS|acts alone|is asked for' "$root/e2e/src/test/js/access.test.mjs" "$root/e2e/src/test/js/login.test.mjs"
)

echo "The npm packages"
node --test --test-reporter=spec "$root/e2e/outside/npm.test.mjs"

echo "An install from a clone"
git clone -q "file://$root" clone
clone/install "$scratch/my prefix"

echo "The library's jars are the same from any folder"
for folder in "$root" clone; do
  (cd "$folder" && mvn -B -q -DskipTests -pl core package)
done
for kind in '' -sources -javadoc; do
  cmp "$root/core/target/mcpvisor-core-$version$kind.jar" "clone/core/target/mcpvisor-core-$version$kind.jar"
done

rm -rf clone
recovers "$scratch/my prefix/bin/mcpvisor"
