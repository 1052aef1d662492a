/**
 * The command line, which is packed into {@code saltpan-cli.jar} and is no part of the library.
 * Start at {@link SaltpanCli}.
 */
@NullMarked
package io.saltpan.cli;

import org.jspecify.annotations.NullMarked;
