package io.saltpan.internal.cache;

import com.github.benmanes.caffeine.cache.Expiry;

/**
 * Expires a page when it reaches its greatest age, however often it is read. {@code Expiry.writing}
 * would do the same, but Spring Boot 3.2 to 3.4 manage a Caffeine that lacks it.
 */
final class PageExpiry implements Expiry<Object, CacheEntry> {

  @Override
  public long expireAfterCreate(Object id, CacheEntry page, long now) {
    return page.nanosLeft();
  }

  @Override
  public long expireAfterUpdate(Object id, CacheEntry page, long now, long nanosLeft) {
    return page.nanosLeft();
  }

  @Override
  public long expireAfterRead(Object id, CacheEntry page, long now, long nanosLeft) {
    return nanosLeft;
  }
}
