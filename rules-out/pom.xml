<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>colltune</groupId>
    <artifactId>colltune-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>rules-out</artifactId>

  <dependencies>
    <dependency>
      <groupId>colltune</groupId>
      <artifactId>algorithms</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>${jackson.version}</version>
    </dependency>
  </dependencies>
</project>
