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

    <!-- Ant reads a zipfileset in one pass, but opens a jar anew for each entry of "libraries". -->
    <property name="copies" location="${project.build.directory}/cli/jars"/>
    <property name="entries" location="${project.build.directory}/cli/entries.zip"/>
    <delete dir="${copies}"/>
    <delete file="${entries}"/>
    <copy todir="${copies}" flatten="true"><resources refid="jars"/></copy>
    <zip destfile="${entries}" compress="false" duplicate="preserve">
      <zipgroupfileset dir="${copies}"/>
    </zip>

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
      <zipfileset src="${entries}" excludes="**/module-info.class, META-INF/MANIFEST.MF, META-INF/INDEX.LIST"/>
    </jar>
  </target>
</project>
