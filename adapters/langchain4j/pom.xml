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

  <artifactId>mcpvisor-langchain4j</artifactId>
  <name>mcpvisor for LangChain4j</name>
  <description>A session's tools as a ToolProvider of LangChain4j.</description>

  <dependencies>
    <dependency>
      <groupId>io.mcpvisor</groupId>
      <artifactId>mcpvisor-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.langchain4j</groupId>
      <artifactId>langchain4j</artifactId>
      <version>1.24.0</version>
    </dependency>
  </dependencies>
</project>
