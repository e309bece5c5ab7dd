package dev.soloist.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.Ports;
import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ConnectionTest {
  private final List<Client> made = new ArrayList<>();

  @AutoClose
  private final Connection connection =
      new Connection(this::newClient, true, "etcd", Duration.ofSeconds(30));

  @Test
  void theClientIsMadeBeforeAnyTimeoutRuns() {
    assertThat(made).hasSize(1);
    assertThat(connection.client()).isSameAs(made.get(0));
  }

  @Test
  void aSlowFirstRequestKeepsItsClientButALaterOneDoesNot() throws InterruptedException {
    long first = System.nanoTime();
    Client client = connection.client();
    Thread.sleep(2 * Connection.RECONNECT_PAUSE.toMillis());

    connection.silentSince(first);
    assertThat(connection.client()).isSameAs(client);

    connection.silentSince(System.nanoTime());
    assertThat(connection.client()).isNotSameAs(client);
  }

  private Client newClient(ExecutorService thread) {
    Client client =
        Client.builder()
            .endpoints("http://127.0.0.1:" + Ports.free())
            .executorService(thread)
            .build();
    made.add(client);
    return client;
  }
}
