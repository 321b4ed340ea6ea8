<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.connpool</groupId>
    <artifactId>connpool-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>pool-client</artifactId>
  <name>ConnPool client kit</name>
  <description>What ConnPool's FastDFS, Redis and SSDB clients share. It is not an API for applications.</description>

  <properties>
    <module.name>dev.connpool.client</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.connpool</groupId>
      <artifactId>pool-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <version>3.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
