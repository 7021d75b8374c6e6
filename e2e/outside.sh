#!/bin/sh
# Installs the library, and runs the manual's first example in a Maven project that is not this one.
set -eu
root=$(CDPATH='' cd -P -- "$(dirname "$0")/.." && pwd)
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT

(cd "$root" && mvn -B -q -DskipTests -pl core -am install)
version=$(sed -n 's|.*<version>\(.*\)</version>|\1|p' "$root/pom.xml" | head -n 1)

mkdir -p "$project/src/main/java"
awk '/^```java/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/docs/library.md" >"$project/src/main/java/FirstCall.java"
cat >"$project/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>agent</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-core</artifactId>
      <version>$version</version>
    </dependency>
  </dependencies>
</project>
POM

cd "$project"
ln -s "$root/node_modules" node_modules
echo '{}' >package.json
npm_config_offline=true mvn -B -q compile org.codehaus.mojo:exec-maven-plugin:3.6.4:java -Dexec.mainClass=FirstCall >output
[ "$(grep -c true output)" = 2 ] || { cat output; exit 1; }
echo "The first example runs in a project of its own."
