/**
 * Implements the public interfaces: encodes a user's arguments, starts a call in the package that
 * does the work, and maps the result. Start at {@link TableHandle}, then {@link UserCall}.
 */
@NullMarked
package io.saltpan.internal.facade;

import org.jspecify.annotations.NullMarked;
