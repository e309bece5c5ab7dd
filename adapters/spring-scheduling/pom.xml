<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.soloist</groupId>
    <artifactId>soloist-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>soloist-spring-scheduling</artifactId>
  <name>Soloist for Spring scheduling</name>
  <description>Runs Spring scheduled tasks on one replica, once per firing.</description>

  <dependencies>
    <dependency>
      <groupId>dev.soloist</groupId>
      <artifactId>soloist-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-context</artifactId>
      <version>${spring.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- Loaded only for a @Scheduled method that returns a reactive type. -->
    <dependency>
      <groupId>io.projectreactor</groupId>
      <artifactId>reactor-core</artifactId>
      <version>3.7.19</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.soloist</groupId>
      <artifactId>soloist-file</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.soloist.spring.scheduling</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <expected.spring.version>${spring.version}</expected.spring.version>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>newest-spring</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <reportNameSuffix>newest-spring</reportNameSuffix>
              <systemPropertyVariables>
                <expected.spring.version>${spring.newest.version}</expected.spring.version>
              </systemPropertyVariables>
              <classpathDependencyExcludes>
                <exclude>org.springframework:*</exclude>
                <exclude>io.micrometer:*</exclude>
              </classpathDependencyExcludes>
              <additionalClasspathDependencies>
                <dependency>
                  <groupId>org.springframework</groupId>
                  <artifactId>spring-context</artifactId>
                  <version>${spring.newest.version}</version>
                </dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
