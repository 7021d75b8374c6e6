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

  <artifactId>mcpvisor-spring-boot-starter</artifactId>
  <name>mcpvisor for Spring Boot</name>
  <description>Supervised MCP servers as the tools of Spring AI, with health and metrics.</description>

  <dependencies>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-config-reader</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- "mvn test" stops before the reader's jar gets its own copy of this module. -->
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-config</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- The application brings its own versions of these. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-autoconfigure</artifactId>
      <version>4.2.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-health</artifactId>
      <version>4.2.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-actuator</artifactId>
      <version>3.5.16</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.ai</groupId>
      <artifactId>spring-ai-model</artifactId>
      <version>2.0.2</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.15.12</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
