<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>colltune</groupId>
    <artifactId>colltune-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>tuner</artifactId>

  <properties>
    <jte.version>3.2.1</jte.version>
    <picocli.version>4.7.7</picocli.version>
    <libraries>${project.build.outputDirectory}/colltune/launch</libraries>
    <!-- Before glibc 2.34, dlsym is in libdl. -->
    <library.arguments>library.c -O2 -Wall -Werror -shared -fPIC -fvisibility=hidden -s -Wl,--no-as-needed -l:libdl.so.2</library.arguments>
    <!-- Most tests with real MPI wait more than they compute, so this many keep two cores busy. -->
    <tests.at.once>6</tests.at.once>
  </properties>

  <dependencies>
    <dependency>
      <groupId>colltune</groupId>
      <artifactId>rules-out</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>${picocli.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-csv</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.datatype</groupId>
      <artifactId>jackson-datatype-jdk8</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-toml</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-math3</artifactId>
      <version>3.6.1</version>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
      <version>2.21.0</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.17</version>
    </dependency>
    <dependency>
      <groupId>gg.jte</groupId>
      <artifactId>jte-runtime</artifactId>
      <version>${jte.version}</version>
    </dependency>
    <dependency>
      <groupId>org.webjars.npm</groupId>
      <artifactId>uplot</artifactId>
      <version>1.6.30</version>
    </dependency>
    <dependency>
      <groupId>org.jsoup</groupId>
      <artifactId>jsoup</artifactId>
      <version>1.21.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.4.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>gg.jte</groupId>
        <artifactId>jte-maven-plugin</artifactId>
        <version>${jte.version}</version>
        <configuration>
          <sourceDirectory>${project.basedir}/src/main/jte</sourceDirectory>
          <contentType>Html</contentType>
          <trimControlStructures>true</trimControlStructures>
        </configuration>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- The libraries that are preloaded into users' ranks. They need no MPI to build. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <executable>gcc</executable>
          <workingDirectory>${project.basedir}/src/main/c</workingDirectory>
        </configuration>
        <executions>
          <execution>
            <id>recorder</id>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>-o "${libraries}/recorder-${os.arch}.so" recorder/calls.c recorder/handles.c recorder/requests.c recorder/start.c recorder/table.c ${library.arguments}</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>guard</id>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>-o "${libraries}/guard-${os.arch}.so" guard/calls.c guard/ordered.c guard/start.c ${library.arguments}</commandlineArgs>
            </configuration>
          </execution>
          <!-- The builds for Open MPI 6. -->
          <execution>
            <id>recorder-large</id>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>-o "${libraries}/recorder-large-${os.arch}.so" recorder/large.c recorder/calls.c recorder/handles.c recorder/requests.c recorder/start.c recorder/table.c ${library.arguments}</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>guard-large</id>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>-o "${libraries}/guard-large-${os.arch}.so" guard/large.c guard/calls.c guard/ordered.c guard/start.c ${library.arguments}</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <!-- The library that the integration tests preload. -->
            <id>doze</id>
            <phase>pre-integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <arguments>
                <argument>-Wall</argument>
                <argument>-Werror</argument>
                <argument>-shared</argument>
                <argument>-fPIC</argument>
                <argument>-o</argument>
                <argument>${project.build.directory}/doze.so</argument>
                <argument>${project.basedir}/src/test/c/doze.c</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/colltune.jar</outputFile>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>colltune.cli.Main</mainClass>
                  <manifestEntries>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE.txt</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer"/>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <forkCount>2</forkCount>
          <argLine>-XX:+UseSerialGC</argLine>
        </configuration>
      </plugin>
      <plugin>
        <!-- Three passes; docs/contributing.md says which test belongs in which. -->
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <argLine>-XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
          <runOrder>alphabetical</runOrder>
          <environmentVariables>
            <OMPI_ALLOW_RUN_AS_ROOT>1</OMPI_ALLOW_RUN_AS_ROOT>
            <OMPI_ALLOW_RUN_AS_ROOT_CONFIRM>1</OMPI_ALLOW_RUN_AS_ROOT_CONFIRM>
            <!-- Ranks share the cores with other tests, so they sleep while they wait, and a planted delay must stand out more. -->
            <OMPI_MCA_mpi_yield_when_idle>1</OMPI_MCA_mpi_yield_when_idle>
            <LD_PRELOAD>${project.build.directory}/doze.so</LD_PRELOAD>
            <COLLTUNE_TEST_DELAY_USEC>2000</COLLTUNE_TEST_DELAY_USEC>
          </environmentVariables>
          <properties>
            <configurationParameters>
              jqwik.database =
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.mode.default = concurrent
              junit.jupiter.execution.parallel.config.strategy = fixed
              junit.jupiter.execution.parallel.config.fixed.parallelism = ${tests.at.once}
              junit.jupiter.execution.parallel.config.fixed.max-pool-size = ${tests.at.once}
            </configurationParameters>
          </properties>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <excludedGroups>timing</excludedGroups>
            </configuration>
          </execution>
          <execution>
            <!-- These tests decide on real timings, which a busy neighbour can upset. A second try is reported as a flake. -->
            <id>timing</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <groups>timing &amp; !alone</groups>
              <rerunFailingTestsCount>1</rerunFailingTestsCount>
              <reportsDirectory>${project.build.directory}/failsafe-reports/timing</reportsDirectory>
              <summaryFile>${project.build.directory}/failsafe-reports/timing/failsafe-summary.xml</summaryFile>
            </configuration>
          </execution>
          <execution>
            <!-- The same, one test at a time, and with ranks that wait as they do in a real job. -->
            <id>alone</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <groups>timing &amp; alone</groups>
              <rerunFailingTestsCount>1</rerunFailingTestsCount>
              <reportsDirectory>${project.build.directory}/failsafe-reports/alone</reportsDirectory>
              <summaryFile>${project.build.directory}/failsafe-reports/alone/failsafe-summary.xml</summaryFile>
              <environmentVariables combine.self="override">
                <OMPI_ALLOW_RUN_AS_ROOT>1</OMPI_ALLOW_RUN_AS_ROOT>
                <OMPI_ALLOW_RUN_AS_ROOT_CONFIRM>1</OMPI_ALLOW_RUN_AS_ROOT_CONFIRM>
              </environmentVariables>
              <properties>
                <configurationParameters>jqwik.database =</configurationParameters>
              </properties>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
