<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven reads a word without a colon as a lifecycle phase, so `mvn jmh` needs one declared. -->
<component-set>
  <components>
    <!-- Without this placeholder the container makes "jmh" an alias of the default lifecycle. -->
    <component>
      <role>java.lang.Object</role>
      <role-hint>jmh-placeholder</role-hint>
      <implementation>org.apache.maven.lifecycle.Lifecycle</implementation>
    </component>
    <component>
      <role>org.apache.maven.lifecycle.Lifecycle</role>
      <role-hint>jmh</role-hint>
      <implementation>org.apache.maven.lifecycle.Lifecycle</implementation>
      <configuration>
        <id>jmh</id>
        <phases>
          <phase>jmh-prepare</phase>
          <phase>jmh-compile</phase>
          <phase>jmh</phase>
        </phases>
      </configuration>
    </component>
  </components>
</component-set>
