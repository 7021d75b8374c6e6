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

  <artifactId>mcpvisor-mcp-sdk</artifactId>
  <name>mcpvisor for the MCP Java SDK</name>
  <description>A supervised server as a client transport of the MCP Java SDK, and so for Spring AI.</description>

  <dependencies>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.modelcontextprotocol.sdk</groupId>
      <artifactId>mcp</artifactId>
      <version>${mcp-sdk.version}</version>
    </dependency>
  </dependencies>
</project>
