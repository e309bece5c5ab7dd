package dev.soloist.examples.fencing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.PostgresServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FrozenHolderTest {
  @Test
  void theFrozenHoldersWriteIsRefused() throws Exception {
    List<String> story = new ArrayList<>();

    try (PostgresServer server = PostgresServer.launch()) {
      FrozenHolder.run(server.jdbcUrl() + "&timeout=30s", story::add);
      assertThat(server.psql("select author from soloist_example_invoices")).isEqualTo("B");
    }

    story.forEach(System.out::println);
    assertThat(story).anyMatch(line -> line.startsWith("A's write is refused: Token"));
  }
}
