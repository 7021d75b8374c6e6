<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose managed versions an application would import too. -->
  <groupId>io.mcpvisor</groupId>
  <artifactId>mcpvisor-bom</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <name>mcpvisor's bill of materials</name>
  <description>The versions of mcpvisor's libraries.</description>
  <url>https://github.com/mcpvisor/mcpvisor</url>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <developers>
    <developer>
      <name>The mcpvisor maintainers</name>
    </developer>
  </developers>

  <scm>
    <url>https://github.com/mcpvisor/mcpvisor</url>
    <connection>scm:git:https://github.com/mcpvisor/mcpvisor.git</connection>
  </scm>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.mcpvisor</groupId>
        <artifactId>mcpvisor-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.mcpvisor</groupId>
        <artifactId>mcpvisor-config-reader</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.mcpvisor</groupId>
        <artifactId>mcpvisor-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.mcpvisor</groupId>
        <artifactId>mcpvisor-langchain4j</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.mcpvisor</groupId>
        <artifactId>mcpvisor-mcp-sdk</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <profiles>
    <profile>
      <id>release</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-gpg-plugin</artifactId>
            <version>3.2.8</version>
            <executions>
              <execution>
                <goals>
                  <goal>sign</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.sonatype.central</groupId>
            <artifactId>central-publishing-maven-plugin</artifactId>
            <version>0.12.0</version>
            <extensions>true</extensions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
