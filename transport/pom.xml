<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.roce4j</groupId>
    <artifactId>roce4j</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>roce4j-transport</artifactId>
  <description>A soft-RoCE device with a verbs API, over UDP or a simulated network.</description>
  <properties>
    <module.name>io.roce4j.transport</module.name>
  </properties>
  <dependencies>
    <dependency>
      <groupId>io.roce4j</groupId>
      <artifactId>roce4j-codec</artifactId>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna-jpms</artifactId>
    </dependency>
  </dependencies>
</project>
