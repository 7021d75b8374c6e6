#!/bin/sh
# Makes cli/target/app, which the launcher runs: bin/ and lib/ as in the archive, tuned for this Java.
set -eu

root=$(CDPATH='' cd -P -- "$(dirname "$0")/.." && pwd)
target=$root/cli/target
app=$target/app
mkdir -p "$app/bin" "$app/lib"

is_current() {
  [ -f "$1" ] && [ -z "$(find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -type f -newer "$1" | head -n 1)" ]
}

# The link is a lock, since creating it is atomic. Concurrent builds run one after the other.
until ln -s "$$" "$app/builder" 2>/dev/null; do
  if [ ! -w "$app" ]; then
    echo "mcpvisor must be built, but cannot write to $app." >&2
    exit 2
  fi
  kill -0 "$(readlink "$app/builder")" 2>/dev/null || rm -f "$app/builder"
  sleep 1
done
trap 'rm -f "$app/builder"' EXIT
is_current "$app/ready" && exit

if ! is_current "$target/mcpvisor.jar"; then
  if ! command -v mvn >/dev/null 2>&1; then
    echo "mcpvisor must be built, which needs a JDK, 17 or later, and Maven. Install them, so that mvn is on the PATH." >&2
    exit 2
  fi
  echo "Building mcpvisor. The first time, this downloads its libraries and takes a minute or two."
  if ! (cd "$root" && mvn -B -q -Dquick -Dmaven.test.skip -Dassembly.skipAssembly -pl cli -am package) >"$target/build.log" 2>&1; then
    tail -n 25 "$target/build.log"
    echo "The build failed. It needs a JDK, 17 or later. The whole output is in $target/build.log." >&2
    exit 1
  fi
fi

# Each file is replaced by a rename, since a running gateway has the old one open.
place() {
  cp "$1" "$app/new"
  mv -f "$app/new" "$app/$2"
}
dist=$root/cli/src/main/dist
for file in "$dist"/*/*; do
  place "$file" "${file#"$dist"/}"
done
place "$target/mcpvisor.jar" lib/mcpvisor.jar

# Tuning only saves time and memory, so the program runs without it if this fails.
rm -f "$app"/lib/*.jsa "$app"/lib/*.aot
"$app/lib/tune" >"$target/tune.log" 2>&1 || true
touch "$app/ready"
