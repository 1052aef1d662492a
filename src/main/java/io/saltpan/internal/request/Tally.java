package io.saltpan.internal.request;

import io.saltpan.Page;

/** What a call has sent and received so far. */
final class Tally {
  private int requests;
  private int roundTrips;
  private int retries;
  private int possibleWrites;
  private long rowsFetched;

  synchronized void sent(Request request) {
    requests++;
    possibleWrites += request instanceof Request.Write ? 1 : 0;
  }

  /** Notes that an attempt certainly changed nothing. */
  synchronized void refused(Request request) {
    possibleWrites -= request instanceof Request.Write ? 1 : 0;
  }

  synchronized void retried() {
    retries++;
  }

  /** Notes that all requests of a wave have their answers. */
  synchronized void answered() {
    roundTrips++;
  }

  synchronized void fetched(int rows) {
    rowsFetched += rows;
  }

  synchronized boolean mayHaveWritten() {
    return possibleWrites > 0;
  }

  synchronized Page.Cost cost() {
    return new Page.Cost(requests, roundTrips, rowsFetched, retries);
  }
}
