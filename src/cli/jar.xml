<?xml version="1.0" encoding="UTF-8"?>
<!--
  Packs the command line with the library and all that it needs. pom.xml runs this, since Maven's own
  packers would take picocli only if it were one of the library's dependencies.
-->
<project default="jar">
  <target name="jar">
    <union id="jars">
      <restrict>
        <path refid="maven.runtime.classpath"/>
        <name name="*.jar"/>
        <not><name name="*spring-*"/></not>
      </restrict>
      <restrict>
        <path refid="maven.test.classpath"/>
        <or><name name="*picocli-*.jar"/><name name="*slf4j-simple-*.jar"/></or>
      </restrict>
    </union>
    <archives id="libraries"><zips><resources refid="jars"/></zips></archives>

    <!-- Several jars have these files, and each one's text has to stay. -->
    <property name="merged" location="${project.build.directory}/cli/merged"/>
    <concat destfile="${merged}/reference.conf" encoding="UTF-8" fixlastline="true">
      <file file="${project.build.outputDirectory}/reference.conf"/>
      <restrict><resources refid="libraries"/><name name="reference.conf"/></restrict>
    </concat>
    <concat destfile="${merged}/META-INF/LICENSE" encoding="UTF-8" fixlastline="true">
      <restrict><resources refid="libraries"/><name name="META-INF/LICENSE*"/></restrict>
    </concat>
    <concat destfile="${merged}/META-INF/NOTICE" encoding="UTF-8" fixlastline="true">
      <restrict><resources refid="libraries"/><name name="META-INF/NOTICE*"/></restrict>
    </concat>

    <delete file="${project.build.directory}/saltpan-cli.jar"/>
    <jar destfile="${project.build.directory}/saltpan-cli.jar" duplicate="preserve">
      <manifest>
        <attribute name="Main-Class" value="io.saltpan.cli.SaltpanCli"/>
        <attribute name="Implementation-Version" value="${project.version}"/>
        <attribute name="Enable-Native-Access" value="ALL-UNNAMED"/>
      </manifest>
      <fileset dir="${merged}"/>
      <fileset dir="${project.build.directory}/cli/classes"/>
      <fileset dir="${project.build.outputDirectory}" includes="io/saltpan/**" excludes="io/saltpan/spring/**"/>
      <restrict>
        <resources refid="libraries"/>
        <type type="file"/>
        <none>
          <name name="*module-info.class"/>
          <name name="META-INF/MANIFEST.MF"/>
          <name name="META-INF/INDEX.LIST"/>
        </none>
      </restrict>
    </jar>
  </target>
</project>
