<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.connpool</groupId>
    <artifactId>connpool-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>pool-spring-boot-autoconfigure</artifactId>
  <name>ConnPool auto-configuration</name>
  <description>Spring Boot beans, settings, health and meters for ConnPool.</description>

  <properties>
    <module.name>dev.connpool.autoconfigure</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.connpool</groupId>
      <artifactId>pool-core</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
