package io.saltpan.internal.layout;

/** The two clocks of a process, which the layout protocol reads. */
public interface Clocks {

  Clocks SYSTEM =
      new Clocks() {
        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public long micros() {
          return System.currentTimeMillis() * 1000;
        }
      };

  /** Monotonic, from any origin. */
  long nanos();

  /** The wall clock, which write timestamps follow. */
  long micros();
}
