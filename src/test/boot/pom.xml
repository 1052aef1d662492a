<?xml version="1.0" encoding="UTF-8"?>
<!--
  Stands for a Spring Boot application that uses Saltpan. It runs some of the project's compiled
  tests on the library versions that such an application gets. See docs/development.md.
-->
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.saltpan</groupId>
  <artifactId>saltpan-on-boot</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <properties>
    <!-- The oldest that is supported. -->
    <boot.version>3.2.0</boot.version>
    <test>LinkageTest,ReadmeTest,FirstExampleTest,ConfigurationTest,OperationsTest,RankingsTest</test>
    <root>${project.basedir}/../../..</root>
  </properties>

  <!-- Lets Maven read Saltpan's POM from the source tree, so that nothing has to be installed. -->
  <modules>
    <module>../../..</module>
  </modules>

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
      <groupId>io.saltpan</groupId>
      <artifactId>saltpan</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <exclusions>
        <!-- The starter brings the driver, which Boot 3.2 knows under another group id. -->
        <exclusion>
          <groupId>org.apache.cassandra</groupId>
          <artifactId>java-driver-core</artifactId>
        </exclusion>
        <!-- Boot does not manage this, so an application may get the driver's older version. -->
        <exclusion>
          <groupId>com.typesafe</groupId>
          <artifactId>config</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-cassandra</artifactId>
      <exclusions>
        <!-- The tests configure slf4j-simple, not Logback. -->
        <exclusion>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-starter-logging</artifactId>
        </exclusion>
      </exclusions>
    </dependency>

    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- The versions that the tests were compiled against. -->
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.4.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- Saltpan's own build does nothing in this phase, so as a module it is not built again. -->
    <defaultGoal>validate</defaultGoal>
    <directory>${root}/target/boot</directory>
    <outputDirectory>${root}/target/classes</outputDirectory>
    <testOutputDirectory>${root}/target/test-classes</testOutputDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <phase>validate</phase>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <workingDirectory>${root}</workingDirectory>
              <failIfNoTests>true</failIfNoTests>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
