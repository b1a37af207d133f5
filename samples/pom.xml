<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.roce4j</groupId>
    <artifactId>roce4j</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>roce4j-samples</artifactId>
  <description>Example programs and sample captures.</description>
  <properties>
    <module.name>io.roce4j.samples</module.name>
  </properties>
  <dependencies>
    <dependency>
      <groupId>io.roce4j</groupId>
      <artifactId>roce4j-cli</artifactId>
    </dependency>
  </dependencies>
</project>
