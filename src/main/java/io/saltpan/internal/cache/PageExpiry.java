package io.saltpan.internal.cache;

import com.github.benmanes.caffeine.cache.Expiry;
import io.saltpan.internal.read.PageRequest;

/**
 * Expires a page when it reaches its greatest age, however often it is read. {@code Expiry.writing}
 * would do the same, but Spring Boot 3.2 to 3.4 manage a Caffeine that lacks it.
 */
final class PageExpiry implements Expiry<PageRequest, CachedPage> {

  @Override
  public long expireAfterCreate(PageRequest request, CachedPage page, long now) {
    return page.nanosLeft();
  }

  @Override
  public long expireAfterUpdate(PageRequest request, CachedPage page, long now, long nanosLeft) {
    return page.nanosLeft();
  }

  @Override
  public long expireAfterRead(PageRequest request, CachedPage page, long now, long nanosLeft) {
    return nanosLeft;
  }
}
