package io.saltpan.internal.mapping;

import com.datastax.oss.driver.api.core.cql.Row;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A row of a {@link Mapping}'s selected columns, of which those that the query fixes need not have
 * been fetched.
 */
public interface SelectedRow {
  /**
   * The columns that were fetched. They are all there if the mapping {@link
   * Mapping#needsWholeRows}.
   */
  Row row();

  /** The value of the column at an index of {@link Mapping#selected}. */
  @Nullable ByteBuffer value(int column);
}
