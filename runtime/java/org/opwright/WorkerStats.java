package org.opwright;

/**
 * What a {@link Worker} is doing at one moment, and has done since it was built.
 *
 * @param queued the requests that wait for a process
 * @param busy the processes that are serving a request
 * @param ready the processes that have started and are idle
 * @param runs the graph runs, eager calls and other requests that have ended, well or not
 * @param failures those that ended in an exception, such as a missed deadline or a full queue
 * @param restarts the processes that were started in place of a lost one
 * @param copies the large tensors that were copied to a process, since they could not be shared
 */
public record WorkerStats(
    int queued, int busy, int ready, long runs, long failures, long restarts, long copies) {}
