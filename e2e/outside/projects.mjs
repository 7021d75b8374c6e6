// Builds a program of docs/library.md in a Maven project of its own, from the installed artifacts.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const ROOT = path.resolve(import.meta.dirname, '../..');
const MANUAL = fs.readFileSync(`${ROOT}/docs/library.md`, 'utf8');
const blocks = (language) => [...MANUAL.matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, 'g'))].map((block) => block[1]);

function dependency(coordinates, more = '') {
  const [group, artifact, version] = coordinates.split(':');
  return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId>${version ? `<version>${version}</version>` : ''}${more}</dependency>`;
}

/** Returns the project's folder and its class path. The manual's own dependency block gives our versions. */
export function build(t, className, { boms = [], dependencies }) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'mcpvisor-outside-')));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  fs.mkdirSync(`${folder}/src/main/java`, { recursive: true });
  fs.writeFileSync(`${folder}/src/main/java/${className}.java`, blocks('java').find((source) => source.includes(`class ${className} `)));
  const [, managed] = blocks('xml')[0].match(/<dependencyManagement>\s*<dependencies>([^]*?)<\/dependencies>/);
  fs.writeFileSync(
    `${folder}/pom.xml`,
    `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>agent</artifactId><version>1</version>
      <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
      <dependencyManagement><dependencies>${boms.map((bom) => dependency(bom, '<type>pom</type><scope>import</scope>')).join('')}${managed}</dependencies></dependencyManagement>
      <dependencies>${dependencies.map((each) => dependency(each)).join('')}</dependencies></project>`,
  );
  execFileSync('mvn', ['-B', '-q', 'compile', 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath', '-Dmdep.outputFile=jars'], { cwd: folder, stdio: 'inherit' });
  return { folder, classPath: `target/classes:${fs.readFileSync(`${folder}/jars`, 'utf8')}` };
}
