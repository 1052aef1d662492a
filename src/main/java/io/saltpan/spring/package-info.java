/** Spring Boot's auto-configuration of Saltpan. Nothing else in the library needs Spring. */
@NullMarked
package io.saltpan.spring;

import org.jspecify.annotations.NullMarked;
