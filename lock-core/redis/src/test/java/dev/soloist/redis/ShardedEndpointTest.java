package dev.soloist.redis;

import static dev.soloist.redis.Support.patient;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.RedisCluster;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.util.JedisClusterCRC16;

/** One address with shards behind it, as in Redis Enterprise: a script's keys must share a slot. */
@Execution(ExecutionMode.CONCURRENT)
class ShardedEndpointTest {
  private static final List<String> NAMES =
      List.of("plain", "other", "{tag}", "{}empty", "{a}{b}", "{foo}bar}", "}{", "{{é}}");

  @Test
  void aPlainUrlWorksWithTheHashingOfRedisCluster() {
    try (RedisServer server = RedisCluster.launchOneNode()) {
      exercise(() -> Support.store(patient(server.url())));
    }
  }

  @Test
  void aPlainUrlWorksWithTheStandardHashingPolicyOfRedisEnterprise() {
    try (RedisServer server = RedisServer.launch()) {
      exercise(() -> storeBehind(server, ".*\\{(?<tag>.*)\\}.*"));
    }
  }

  @Test
  void aCustomPolicyThatSeparatesTheKeysIsNamed() {
    try (RedisServer server = RedisServer.launch();
        LockStore store = storeBehind(server, "(?<tag>.*)")) {
      assertThatThrownBy(store::ping)
          .isInstanceOfSatisfying(
              LockStoreException.class, e -> assertThat(e.isInDoubt()).isFalse())
          .hasMessageContaining("hashing policy");
    }
  }

  /** Each store's first call is of another kind, since any of them may be the one to find out. */
  private static void exercise(Supplier<LockStore> stores) {
    try (LockStore taking = stores.get();
        LockStore renewing = stores.get();
        LockStore diagnosing = stores.get();
        Locker locker = Locker.builder(stores.get()).build()) {
      Support.assertRecordsWork(taking, NAMES);
      List<Long> tokens = NAMES.stream().map(name -> Support.take(taking, name)).toList();
      assertThat(renewing.renew(Support.renewals(NAMES)).validFor()).containsOnlyKeys(NAMES);
      assertThat(diagnosing.diagnose()).noneMatch(f -> f.severity() == Finding.Severity.ERROR);
      assertThat(locker.admin().locks()).hasSameSizeAs(NAMES);

      for (int i = 0; i < NAMES.size(); i++) {
        assertThat(locker.tryAcquire(NAMES.get(i))).isEmpty();
        assertThat(Support.free(taking, NAMES.get(i))).isTrue();
        assertThat(Support.take(renewing, NAMES.get(i))).isGreaterThan(tokens.get(i));
      }
      Firing firing = Firing.at(Instant.now());
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isFalse();
    }
  }

  private static LockStore storeBehind(RedisServer server, String hashingRule) {
    Connections connections =
        new OwnConnections(() -> new HashingProxy(server, Pattern.compile(hashingRule)));
    return new RedisLockStore(
        new Topology.Single(new Node("Redis", connections, 1, Support.LONG)),
        Support.OPTIONS,
        false,
        "Redis");
  }

  /** Refuses a script whose keys a rule in the manner of Redis Enterprise puts in several slots. */
  private static final class HashingProxy extends Connection {
    private static final String REFUSAL =
        "return redis.error_reply('CROSSSLOT Keys in request do not hash to the same slot')";

    private final Pattern rule;

    HashingProxy(RedisServer server, Pattern rule) {
      super(server.host(), server.port());
      this.rule = rule;
      setSoTimeout(30_000);
    }

    @Override
    public void sendCommand(ProtocolCommand command, byte[]... words) {
      if ((command == Command.EVAL || command == Command.EVALSHA) && crossesSlots(words)) {
        super.sendCommand(Command.EVAL, REFUSAL, "0");
      } else {
        super.sendCommand(command, words);
      }
    }

    private boolean crossesSlots(byte[][] words) {
      int keys = Integer.parseInt(new String(words[1], UTF_8));
      return Arrays.stream(words, 2, 2 + keys).map(this::slot).distinct().count() > 1;
    }

    private int slot(byte[] key) {
      Matcher match = rule.matcher(new String(key, UTF_8));
      byte[] hashed = match.matches() ? match.group("tag").getBytes(UTF_8) : key;
      return JedisClusterCRC16.getCRC16(hashed) % Keys.SLOTS;
    }
  }
}
