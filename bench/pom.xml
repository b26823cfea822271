<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>colltune</groupId>
    <artifactId>colltune-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>bench</artifactId>
  <description>Benchmarks. No part of the shipped program.</description>

  <dependencies>
    <dependency>
      <groupId>colltune</groupId>
      <artifactId>tuner</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- The simulated cluster. -->
      <groupId>colltune</groupId>
      <artifactId>tuner</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
    </dependency>
  </dependencies>
</project>
