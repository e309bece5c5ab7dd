package dev.soloist.internal.batch;

import dev.soloist.internal.support.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** A combiner for each of a store's batchers, and the threads that they share. */
final class Combiners<K, B extends Batch> {
  private final Map<K, Combiner<B>> byBatcher = new ConcurrentHashMap<>();

  /** Each call that stalls adds a thread, so they end soon after a burst. */
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          2,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          body -> Threads.daemon("batch", body));

  private final Function<K, Combiner<B>> newCombiner;

  Combiners(Function<K, B> newBatch, ToIntFunction<K> parallelCalls, Duration patience) {
    newCombiner =
        batcher ->
            new Combiner<>(
                () -> newBatch.apply(batcher),
                parallelCalls.applyAsInt(batcher),
                patience,
                threads);
  }

  Combiner<B> of(K batcher) {
    return byBatcher.computeIfAbsent(batcher, newCombiner);
  }

  /** Later steps are made singly. */
  void close() {
    threads.shutdown();
  }
}
