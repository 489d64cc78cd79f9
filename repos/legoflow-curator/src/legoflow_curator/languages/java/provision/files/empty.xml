<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>curator</groupId>
  <artifactId>empty</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
</project>
