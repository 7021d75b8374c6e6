<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.mcpvisor</groupId>
    <artifactId>mcpvisor-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>mcpvisor-config-reader</artifactId>
  <name>mcpvisor's reader of config files</name>
  <description>Reads a user's mcp.json, in any dialect, into specs for a pool.</description>

  <dependencies>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-config</artifactId>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The jar has its own copy of the gateway's reader and of Jackson, and uses only the public API of
           the core. So it meets no application's Jackson, and the core exports nothing internal. -->
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <minimizeJar>true</minimizeJar>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <artifactSet>
                <includes>
                  <include>io.mcpvisor:*</include>
                  <include>tools.jackson.*:*</include>
                  <include>com.fasterxml.jackson.core:*</include>
                  <include>org.snakeyaml:*</include>
                </includes>
              </artifactSet>
              <relocations>
                <relocation>
                  <pattern>io.mcpvisor.internal</pattern>
                  <shadedPattern>io.mcpvisor.config.internal</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>tools.jackson</pattern>
                  <shadedPattern>io.mcpvisor.config.internal.shaded.jackson</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.fasterxml.jackson</pattern>
                  <shadedPattern>io.mcpvisor.config.internal.shaded.fasterxml</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.snakeyaml</pattern>
                  <shadedPattern>io.mcpvisor.config.internal.shaded.snakeyaml</shadedPattern>
                </relocation>
              </relocations>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>io/mcpvisor/*.class</exclude>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/maven/**</exclude>
                    <exclude>META-INF/services/**</exclude>
                    <exclude>META-INF/versions/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.moditect</groupId>
        <artifactId>moditect-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
