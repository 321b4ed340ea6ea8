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

  <artifactId>pool-bom</artifactId>
  <packaging>pom</packaging>
  <name>ConnPool BOM</name>
  <description>Keeps an application's ConnPool modules at one version. It sets no other library's version.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-client</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-fastdfs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-fastdfs-spring</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-ssdb</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-spring-boot-autoconfigure</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.connpool</groupId>
        <artifactId>pool-test</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
