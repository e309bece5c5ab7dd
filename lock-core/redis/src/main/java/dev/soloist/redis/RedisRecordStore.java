package dev.soloist.redis;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The namespace's records: one string each, and an index of their names. A version is random, so
 * none comes back even when the server loses data or its clock steps back.
 */
final class RedisRecordStore implements RecordStore {
  /** Keeps a page of the largest values to 20 MB. */
  private static final int MAX_PAGE = 100;

  private static final int MAX_TRIES = 20;

  /** Runs a script whose keys share a slot. */
  interface Server {
    Object run(Script script, List<String> keys, List<String> arguments);
  }

  private final RecordKeys keys;
  private final Server server;
  private final BiFunction<String, Runnable, LockStore.Watch> channels;
  private final String description;

  RedisRecordStore(
      RecordKeys keys,
      Server server,
      BiFunction<String, Runnable, LockStore.Watch> channels,
      String description) {
    this.keys = keys;
    this.server = server;
    this.channels = channels;
    this.description = description;
  }

  @Override
  public Read read(String key) {
    String name = RecordKeys.name(key);
    List<?> reply = fetch(List.of(name), "read");
    return new Read(entry(name, reply.get(1)), Records.instant(Records.number(reply.get(0))));
  }

  @Override
  public Optional<String> write(Write write) {
    String name = RecordKeys.name(write.key());
    String expected = write.expectedVersion();
    String version = UUID.randomUUID().toString();
    List<String> record = List.of(keys.record(name));
    Object reply =
        expected == null
            ? runWithIndex(Script.RECORDS_WRITE, record, List.of(name, version, write.value()))
            : server.run(
                Script.RECORDS_WRITE, record, List.of(name, version, write.value(), expected));
    return Records.number(reply) == 1 ? Optional.of(version) : Optional.empty();
  }

  @Override
  public boolean delete(String key, String version) {
    String name = RecordKeys.name(key);
    Object reply =
        runWithIndex(Script.RECORDS_DELETE, List.of(keys.record(name)), List.of(name, version));
    return Records.number(reply) == 1;
  }

  /** The cursor is the least name that is still to come. */
  @Override
  public Page scan(String prefix, @Nullable String cursor, int limit) {
    String start = RecordKeys.name(prefix);
    if (cursor != null && !cursor.startsWith(start)) {
      throw new IllegalArgumentException("The cursor is not one of this scan's");
    }
    String most = Integer.toString(Math.max(1, Math.min(limit, MAX_PAGE)));
    List<String> arguments = List.of(start, cursor == null ? start : cursor, most);
    List<?> listed = (List<?>) runWithIndex(Script.RECORDS_NAMES, List.of(), arguments);
    List<String> names = texts((List<?>) listed.get(2));
    List<?> stored = names.isEmpty() ? List.of() : fetch(names, "scan");
    List<Entry> entries = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      if (stored.get(i + 1) instanceof byte[] complaint) {
        System.getLogger("dev.soloist.redis")
            .log(
                System.Logger.Level.WARNING,
                "A record is left out: " + Settings.printable(Records.text(complaint)));
      }
      Optional.ofNullable(entry(names.get(i), stored.get(i + 1))).ifPresent(entries::add);
    }
    return new Page(entries, listed.get(1) instanceof byte[] next ? Records.text(next) : null);
  }

  @Override
  public LockStore.Watch watch(String key, Runnable hint) {
    return channels.apply(keys.record(RecordKeys.name(key)), hint);
  }

  @Override
  public Duration clockPrecision() {
    return ChronoUnit.MICROS.getDuration();
  }

  @Override
  public String toString() {
    return description;
  }

  private List<?> fetch(List<String> names, String purpose) {
    List<String> records = names.stream().map(keys::record).toList();
    return (List<?>) server.run(Script.RECORDS_READ, records, List.of(purpose));
  }

  /** Runs a script, and again for as long as it does nothing but ask for other index pages. */
  private Object runWithIndex(Script script, List<String> record, List<String> arguments) {
    List<String> pages = List.of(keys.firstPage());
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      List<String> given =
          Stream.of(record, List.of(keys.directory()), pages).flatMap(List::stream).toList();
      Object reply = server.run(script, given, arguments);
      if (!(reply instanceof List<?> list && Records.text(list.get(0)).equals("needs"))) {
        return reply;
      }
      pages = texts(list.subList(1, list.size()));
    }
    throw LockStoreException.refused(
        "The Redis index " + keys.directory() + " kept changing during a call. Try again.", null);
  }

  private static @Nullable Entry entry(String name, @Nullable Object stored) {
    return stored instanceof List<?> parts
        ? new Entry(RecordKeys.keyOf(name), Records.text(parts.get(1)), Records.text(parts.get(0)))
        : null;
  }

  private static List<String> texts(List<?> reply) {
    return reply.stream().map(Records::text).toList();
  }
}
