<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.saltpan</groupId>
  <artifactId>saltpan</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <name>Saltpan</name>
  <description>Spreads a hot Cassandra key over many partitions and reads it back as one.</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <driver.version>4.19.4</driver.version>
    <driver-mapper.version>4.19.3</driver-mapper.version>
    <resilience4j.version>2.4.0</resilience4j.version>
    <slf4j.version>2.0.20</slf4j.version>
    <jmh.version>1.37</jmh.version>
    <google-java-format.version>1.28.0</google-java-format.version>

    <!-- Set these with -D; docs/development.md explains them. -->
    <cassandra.version>5.0.9</cassandra.version>
    <saltpan.cassandra/>
    <saltpan.datacenter/>
    <saltpan.jdk/>
    <jmh.args/>

    <skipTests>false</skipTests>
    <!-- Failsafe does not read skipTests. -->
    <skipITs>${skipTests}</skipITs>
    <maven.test.skip>false</maven.test.skip>
    <excludedGroups>soak</excludedGroups>
    <argLine/>
    <errorprone>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/target/generated-.* -XepOpt:NullAway:OnlyNullMarked=true</errorprone>
    <libraries>${project.build.directory}/libraries.jar</libraries>
    <!-- What the demo and the benchmarks have in common when they run. -->
    <run.classpath>src/main/resources${path.separator}src/test/resources${path.separator}${project.build.directory}/cassandra${path.separator}${libraries}</run.classpath>
    <run.args>${argLine} "-Dsaltpan.cassandra=${saltpan.cassandra}" "-Dsaltpan.datacenter=${saltpan.datacenter}" "-Dsaltpan.jdk=${saltpan.jdk}" io.saltpan.cassandra.Tethered</run.args>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>java-driver-core</artifactId>
      <version>${driver.version}</version>
    </dependency>
    <dependency>
      <groupId>com.typesafe</groupId>
      <artifactId>config</artifactId>
      <version>1.4.10</version>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
      <version>3.3.1</version>
    </dependency>
    <dependency>
      <groupId>io.github.resilience4j</groupId>
      <artifactId>resilience4j-bulkhead</artifactId>
      <version>${resilience4j.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.resilience4j</groupId>
      <artifactId>resilience4j-circuitbreaker</artifactId>
      <version>${resilience4j.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.resilience4j</groupId>
      <artifactId>resilience4j-retry</artifactId>
      <version>${resilience4j.version}</version>
    </dependency>
    <dependency>
      <groupId>commons-codec</groupId>
      <artifactId>commons-codec</artifactId>
      <version>1.23.0</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>${slf4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
    </dependency>
    <!-- Not optional: Saltpan.Builder names it, so a mock or proxy of the builder needs it. -->
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.0</version>
    </dependency>

    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-autoconfigure</artifactId>
      <version>3.5.16</version>
      <optional>true</optional>
    </dependency>

    <!-- The command line's jar has this and slf4j-simple. The library has neither. -->
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
      <scope>test</scope>
    </dependency>

    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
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
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>${slf4j.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>java-driver-mapper-runtime</artifactId>
      <version>${driver-mapper.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.reactivestreams</groupId>
      <artifactId>reactive-streams-tck-flow</artifactId>
      <version>1.0.4</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.data</groupId>
      <artifactId>spring-data-cassandra</artifactId>
      <version>4.5.13</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.projectreactor</groupId>
      <artifactId>reactor-core</artifactId>
      <version>3.7.19</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.yaml</groupId>
      <artifactId>snakeyaml</artifactId>
      <version>2.4</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
      <version>33.8.0-jre</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <testResources>
      <testResource>
        <directory>src/test/resources</directory>
      </testResource>
      <testResource>
        <directory>src/demo/resources</directory>
      </testResource>
      <testResource>
        <directory>src/jmh/resources</directory>
      </testResource>
      <testResource>
        <directory>${project.build.directory}/cassandra</directory>
      </testResource>
    </testResources>

    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <!--
        Lists the jars of the Cassandra server and of the project's libraries. The server is a
        dependency of this plugin, so Maven resolves it on its own, apart from the project.
      -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <dependencies>
          <dependency>
            <groupId>org.apache.cassandra</groupId>
            <artifactId>cassandra-all</artifactId>
            <version>${cassandra.version}</version>
            <exclusions>
              <!-- Only nodetool uses these, and their POMs draw warnings. -->
              <exclusion>
                <groupId>org.gridkit.jvmtool</groupId>
                <artifactId>*</artifactId>
              </exclusion>
            </exclusions>
          </dependency>
        </dependencies>
        <configuration>
          <target>
            <pathconvert property="cassandra.jars" refid="maven.plugin.classpath" pathsep="${line.separator}"/>
            <echo file="${project.build.directory}/cassandra/cassandra-jars.txt" encoding="UTF-8" message="${cassandra.jars}"/>
            <!-- An empty jar whose manifest lists the libraries, without the project's classes. -->
            <pathconvert property="library.jars">
              <restrict>
                <path refid="maven.test.classpath"/>
                <name name="*.jar"/>
              </restrict>
            </pathconvert>
            <makeurl property="library.urls">
              <path path="${library.jars}"/>
            </makeurl>
            <jar destfile="${libraries}">
              <manifest>
                <attribute name="Class-Path" value="${library.urls}"/>
              </manifest>
            </jar>
            <!-- The compiler plugin warns if these are missing, even when it compiles elsewhere. -->
            <mkdir dir="${project.build.outputDirectory}"/>
            <mkdir dir="${project.build.testOutputDirectory}"/>
          </target>
        </configuration>
        <executions>
          <execution>
            <id>list-jars</id>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
          </execution>
          <execution>
            <id>jmh</id>
            <phase>jmh-prepare</phase>
            <goals>
              <goal>run</goal>
            </goals>
          </execution>
          <execution>
            <id>cli-jar</id>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target combine.self="override">
                <ant antfile="${project.basedir}/src/cli/jar.xml" inheritRefs="true"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>

      <!-- The command line, the demo and the benchmarks compile with the tests: checked alike, and kept out of the jar. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <phase>generate-test-sources</phase>
            <goals>
              <goal>add-test-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>src/cli/java</source>
                <source>src/demo/java</source>
                <source>src/jmh/java</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <compilerArgs>
            <!-- Named one by one: "all" grows with each JDK, and would fail the build on a new one. -->
            <arg>-Xlint:auxiliaryclass,dep-ann,deprecation,divzero,empty,fallthrough,finally,overloads,overrides,rawtypes,removal,static,text-blocks,try,unchecked,varargs</arg>
            <arg>-Werror</arg>
            <arg>-XDcompilePolicy=simple</arg>
            <arg>--should-stop=ifError=FLOW</arg>
          </compilerArgs>
          <annotationProcessorPaths>
            <path>
              <groupId>com.google.errorprone</groupId>
              <artifactId>error_prone_core</artifactId>
              <version>2.42.0</version>
            </path>
            <path>
              <groupId>com.uber.nullaway</groupId>
              <artifactId>nullaway</artifactId>
              <version>0.14.4</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>${errorprone} -Xep:NullAway:ERROR</arg>
                <!-- Only here: the driver's mapper generates redundant casts for the tests. -->
                <arg>-Xlint:cast</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>${errorprone} -Xep:NullAway:OFF</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>org.apache.cassandra</groupId>
                  <artifactId>java-driver-mapper-processor</artifactId>
                  <version>${driver-mapper.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </execution>
          <!-- The command line by itself, for its jar: with NullAway, and even if tests are skipped. -->
          <execution>
            <id>cli</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>testCompile</goal>
            </goals>
            <configuration>
              <skip>false</skip>
              <compileSourceRoots>
                <root>${project.basedir}/src/cli/java</root>
              </compileSourceRoots>
              <outputDirectory>${project.build.directory}/cli/classes</outputDirectory>
              <generatedTestSourcesDirectory>${project.build.directory}/cli/generated</generatedTestSourcesDirectory>
              <compilerArgs combine.children="append">
                <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:ExcludedFieldAnnotations=picocli.CommandLine</arg>
              </compilerArgs>
            </configuration>
          </execution>

          <!--
            The next two skip the checks to start sooner. They neither write nor read the folders
            of the checked build, so that never mistakes their classes for its own.
          -->
          <execution>
            <id>demo</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/main/java</root>
                <root>${project.basedir}/src/test/java/io/saltpan/cassandra</root>
                <root>${project.basedir}/src/demo/java</root>
              </compileSourceRoots>
              <testExcludes>
                <exclude>**/*Test.java</exclude>
              </testExcludes>
              <outputDirectory>${project.build.directory}/demo/classes</outputDirectory>
              <generatedTestSourcesDirectory>${project.build.directory}/demo/generated</generatedTestSourcesDirectory>
              <compilerArgs combine.self="override">
                <arg>-classpath</arg>
                <arg>${libraries}</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.self="override"/>
              <proc>none</proc>
            </configuration>
          </execution>
          <execution>
            <id>jmh</id>
            <phase>jmh-compile</phase>
            <goals>
              <goal>testCompile</goal>
            </goals>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/main/java</root>
                <root>${project.basedir}/src/test/java/io/saltpan/cassandra</root>
                <root>${project.basedir}/src/jmh/java</root>
              </compileSourceRoots>
              <testExcludes>
                <exclude>**/*Test.java</exclude>
              </testExcludes>
              <outputDirectory>${project.build.directory}/jmh/classes</outputDirectory>
              <generatedTestSourcesDirectory>${project.build.directory}/jmh/generated</generatedTestSourcesDirectory>
              <compilerArgs combine.self="override">
                <arg>-classpath</arg>
                <arg>${libraries}</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.self="override">
                <path>
                  <groupId>org.openjdk.jmh</groupId>
                  <artifactId>jmh-generator-annprocess</artifactId>
                  <version>${jmh.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.6.4</version>
        <configuration>
          <executable>${java.home}/bin/java</executable>
          <inheritIo>true</inheritIo>
        </configuration>
        <executions>
          <execution>
            <id>demo</id>
            <configuration>
              <commandlineArgs>-cp "${project.build.directory}/demo/classes${path.separator}src/demo/resources${path.separator}${run.classpath}" ${run.args} io.saltpan.demo.Demo</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>jmh</id>
            <phase>jmh</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>-cp "${project.build.directory}/jmh/classes${path.separator}src/jmh/resources${path.separator}${run.classpath}" ${run.args} io.saltpan.bench.Benchmarks ${jmh.args}</commandlineArgs>
            </configuration>
          </execution>
          <!-- A build of its own, because Boot's BOM cannot override the versions declared here. -->
          <execution>
            <id>oldest-spring-boot</id>
            <phase>integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${skipTests}</skip>
              <executable>${maven.home}/bin/mvn</executable>
              <arguments>
                <argument>--batch-mode</argument>
                <argument>--no-transfer-progress</argument>
                <argument>--file=src/test/boot</argument>
                <argument>-Dmaven.repo.local=${settings.localRepository}</argument>
                <argument>-Dmaven.test.skip=${maven.test.skip}</argument>
                <argument>-DargLine=${argLine}</argument>
                <argument>-Dsaltpan.cassandra=${saltpan.cassandra}</argument>
                <argument>-Dsaltpan.datacenter=${saltpan.datacenter}</argument>
                <argument>-Dsaltpan.jdk=${saltpan.jdk}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
      </plugin>

      <!-- Runs the tests named *IT, which need the packaged command line. -->
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>io.saltpan</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>

      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.4.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <configuration>
          <excludePackageNames>io.saltpan.internal:io.saltpan.internal.*</excludePackageNames>
          <doclint>all,-missing</doclint>
          <legacyMode>true</legacyMode>
          <quiet>true</quiet>
        </configuration>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>

      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
            <googleJavaFormat>
              <version>${google-java-format.version}</version>
            </googleJavaFormat>
          </java>
        </configuration>
        <executions>
          <execution>
            <phase>verify</phase>
            <goals>
              <goal>check</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>demo</id>
      <build>
        <!-- Full names, because Maven loads one plugin after another to look up a prefix. -->
        <defaultGoal>
          org.apache.maven.plugins:maven-antrun-plugin:run@list-jars
          org.apache.maven.plugins:maven-compiler-plugin:testCompile@demo
          org.codehaus.mojo:exec-maven-plugin:exec@demo
        </defaultGoal>
      </build>
    </profile>
    <profile>
      <id>soak</id>
      <properties>
        <excludedGroups/>
      </properties>
    </profile>
    <profile>
      <id>new-jdk</id>
      <activation>
        <jdk>[24,)</jdk>
      </activation>
      <properties>
        <!-- No one release of the formatter is accepted on both JDK 17 and JDK 25. -->
        <google-java-format.version>1.30.0</google-java-format.version>
        <!-- The driver, Netty and JMH would each draw a paragraph of warnings from these JDKs. -->
        <argLine>--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow</argLine>
      </properties>
    </profile>
  </profiles>
</project>
