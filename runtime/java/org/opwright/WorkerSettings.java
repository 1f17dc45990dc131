package org.opwright;

import java.time.Duration;
import java.util.Map;

/**
 * How a {@link Worker} starts its processes, and what it allows them.
 *
 * @param python null to look for one
 * @param environment what to add to this process's environment
 * @param timeout null for none
 */
record WorkerSettings(
    String python,
    Map<String, String> environment,
    Duration timeout,
    Duration setupTimeout,
    int processes,
    int queueCapacity,
    long maxResultBytes) {
  static final String THREADS = "OPWRIGHT_NUM_THREADS";
}
