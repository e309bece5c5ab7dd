package dev.soloist.postgres;

import dev.soloist.spi.RecordStore;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A store's records, in the table of {@code records.sql} and on the store's connections. */
final class PostgresRecords implements RecordStore {
  /** Starts each call: a brief wait for locks, and a commit that is flushed. */
  private static final String START =
      """
      select set_config('lock_timeout', ?, true), set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), true);
      """;

  private static final String READ =
      """
      select concat_ws(E'\\t', pg_is_in_recovery(),
        (extract(epoch from clock_timestamp()) * 1000000)::bigint,
        coalesce((select concat_ws(E'\\t', key, version, value) from soloist.locks_records
          where namespace = ? and key = ?), ''))""";
  private static final String CREATE =
      """
      insert into soloist.locks_records (namespace, key, value) values (?, ?, ?)
      on conflict do nothing returning version""";
  private static final String UPDATE =
      """
      update soloist.locks_records set value = ?, version = default
      where namespace = ? and key = ? and version::text = ? returning version""";
  private static final String DELETE =
      """
      delete from soloist.locks_records
      where namespace = ? and key = ? and version::text = ? returning version""";

  /** The limit comes before the filter, or the last page would read all keys after the prefix. */
  private static final String SCAN =
      """
      select concat_ws(E'\\t', key, version, value)
      from (select * from soloist.locks_records
        where namespace = ? and key >= ? and key > ? order by key limit ?) page
      where starts_with(key, ?) order by key""";

  private final Config config;
  private final Connections connections;
  private final Watchdog watchdog;
  private final Installer installer;
  private final String namespace;

  PostgresRecords(Config config, Connections connections, Watchdog watchdog) {
    this.config = config;
    this.connections = connections;
    this.watchdog = watchdog;
    this.namespace = config.namespace();
    this.installer =
        new Installer(
            config, "records.sql", "the table " + config.schema() + "_records does not exist");
  }

  @Override
  public Read read(String key) {
    return connections.run(
        Need.ANY,
        link -> {
          Fields reply = new Fields(call(link, READ, namespace, key).get(0));
          if (reply.flag()) {
            throw new SQLException("it is a standby, whose records may be old", Errors.READ_ONLY);
          }
          Instant time = reply.time();
          String row = reply.rest();
          return new Read(row.isEmpty() ? null : entry(row), time);
        });
  }

  @Override
  public Optional<String> write(Write write) {
    String expected = write.expectedVersion();
    return expected == null
        ? change(CREATE, namespace, write.key(), write.value())
        : change(UPDATE, write.value(), namespace, write.key(), expected);
  }

  @Override
  public boolean delete(String key, String version) {
    return change(DELETE, namespace, key, version).isPresent();
  }

  @Override
  public Page scan(String prefix, @Nullable String cursor, int limit) {
    String after = Objects.requireNonNullElse(cursor, "");
    int size = Math.max(1, limit);
    List<Entry> entries =
        connections
            .run(Need.ANY, link -> call(link, SCAN, namespace, prefix, after, size, prefix))
            .stream()
            .map(PostgresRecords::entry)
            .toList();
    return new Page(entries, entries.size() < size ? null : entries.get(size - 1).key());
  }

  private Optional<String> change(String sql, Object... arguments) {
    return connections
        .runAtMostOnce(link -> watchdog.guard(link, same -> call(same, sql, arguments)))
        .stream()
        .findFirst();
  }

  private List<String> call(Link link, String sql, Object... arguments) throws SQLException {
    Object[] all =
        Stream.concat(Stream.of(Long.toString(config.lockWaitMillis())), Stream.of(arguments))
            .toArray();
    return installer.run(link, () -> link.queries(START + config.schema().rename(sql), all));
  }

  private static Entry entry(String row) {
    Fields fields = new Fields(row);
    String key = fields.text();
    String version = fields.text();
    return new Entry(key, fields.rest(), version);
  }

  @Override
  public String toString() {
    return "Postgres records at " + config;
  }
}
