<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>colltune</groupId>
    <artifactId>colltune-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>algorithms</artifactId>
</project>
