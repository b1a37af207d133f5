<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>consumer</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    <dependency>
      <groupId>io.roce4j</groupId>
      <artifactId>roce4j-analyzer</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>io.roce4j</groupId>
      <artifactId>roce4j-tools</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>io.roce4j</groupId>
      <artifactId>roce4j-probe</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>
</project>
