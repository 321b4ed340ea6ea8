<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.connpool</groupId>
    <artifactId>connpool-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>pool-spring-boot-starter</artifactId>
  <name>ConnPool starter</name>
  <description>The one dependency that a Spring Boot application adds.</description>

  <properties>
    <module.name>dev.connpool.starter</module.name>
    <boot.version>${boot3.version}</boot.version>
    <junit.version>5.12.2</junit.version>
    <!-- The starter has no code, but repositories expect source and Javadoc jars of every artifact. -->
    <maven.source.forceCreation>true</maven.source.forceCreation>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.connpool</groupId>
      <artifactId>pool-spring-boot-autoconfigure</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.connpool</groupId>
      <artifactId>pool-fastdfs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- An application's own Boot BOM decides the version of this and of all that it brings. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>empty-javadoc</id>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <classifier>javadoc</classifier>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Runs the auto-configuration's tests on Boot 4, against its classes as compiled for Boot 3. -->
      <id>boot4</id>
      <properties>
        <boot.version>${boot4.version}</boot.version>
        <junit.version>6.1.3</junit.version>
        <tests.directory>${project.basedir}/../pool-spring-boot-autoconfigure/src/test</tests.directory>
      </properties>
      <dependencies>
        <dependency>
          <groupId>dev.connpool</groupId>
          <artifactId>pool-ssdb</artifactId>
          <version>${project.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.connpool</groupId>
          <artifactId>pool-redis</artifactId>
          <version>${project.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-starter-data-redis</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.connpool</groupId>
          <artifactId>pool-test</artifactId>
          <version>${project.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-test</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.springframework</groupId>
          <artifactId>spring-test</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-starter-web</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>io.micrometer</groupId>
          <artifactId>micrometer-registry-prometheus</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>com.jayway.jsonpath</groupId>
          <artifactId>json-path</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <!-- Kept apart, so that a later build on Boot 3 finds no stale test classes. -->
        <directory>${project.basedir}/target/boot4</directory>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <executions>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compileSourceRoots>${tests.directory}/java</compileSourceRoots>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <additionalClasspathElements>${tests.directory}/resources</additionalClasspathElements>
              <failIfNoTests>true</failIfNoTests>
              <systemPropertyVariables>
                <expected.boot.version>${boot4.version}</expected.boot.version>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
