<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.connpool</groupId>
    <artifactId>connpool-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>project-tests</artifactId>
  <name>ConnPool project tests</name>
  <description>Tests of the project as a whole: the direction of dependencies, and the manual.</description>

  <properties>
    <module.name>dev.connpool.project</module.name>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>${archunit.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- Only to be built first: the tests read the modules' class folders. -->
      <groupId>dev.connpool</groupId>
      <artifactId>sample-app</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <!-- Only to be built first: the tests read the modules' class folders. -->
      <groupId>dev.connpool</groupId>
      <artifactId>pool-ssdb</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <!-- Only to be built first: the tests read the modules' class folders. -->
      <groupId>dev.connpool</groupId>
      <artifactId>pool-jdbc</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <!-- Only to be built first: the tests read the modules' class folders. -->
      <groupId>dev.connpool</groupId>
      <artifactId>pool-redis</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
