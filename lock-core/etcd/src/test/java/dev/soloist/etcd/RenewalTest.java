package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.LONG;
import static dev.soloist.etcd.Steps.eventually;
import static dev.soloist.etcd.Steps.patient;
import static dev.soloist.etcd.Steps.releaseOf;
import static dev.soloist.etcd.Steps.renewalOf;
import static dev.soloist.etcd.Steps.request;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.servers.EtcdServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import io.etcd.jetcd.Client;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What must not get in the way of a renewal: a change to users, or threads that acquire. */
class RenewalTest {

  @Test
  void holderOutlivesAChangeToUsersWhereKeepAlivesCheckTheLogin() throws IOException {
    try (EtcdServer server = guarded().launch();
        StrictLoginProxy strict = new StrictLoginProxy(server);
        LockStore store = Steps.store(patient(strict.url(), "users"))) {
      assertHolderOutlives(store, strict::changeUsers);
      assertThat(strict.refusedKeepAlives()).isPositive();
    }
  }

  @Test
  void holderWithAJwtLoginOutlivesAChangeToUsers(@TempDir Path folder) throws IOException {
    Path key = Files.writeString(folder.resolve("key"), "signing key");
    try (EtcdServer server =
            guarded().flags("--auth-token=jwt,sign-method=HS256,priv-key=" + key).launch();
        Client client =
            Client.builder()
                .endpoints(server.endpoint())
                .user(Keys.bytes("app"))
                .password(Keys.bytes("secret"))
                .build();
        LockStore store = EtcdLockStore.of(client, "users", Duration.ofSeconds(30))) {
      assertHolderOutlives(store, () -> server.etcdctl("user", "add", "other:secret"));
    }
  }

  @Test
  void renewalAndReleasePassAThreadThatIsStuckAcquiring() throws InterruptedException {
    Semaphore proceed = new Semaphore(0);
    ClientInterceptor stallsTheAcquirer =
        new ClientInterceptor() {
          @Override
          public <Q, R> ClientCall<Q, R> interceptCall(
              MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
            // Only a keep-alive is sent on its caller's thread.
            if (Thread.currentThread().getName().equals("acquirer")) {
              proceed.acquireUninterruptibly();
            }
            return next.newCall(method, options);
          }
        };
    try (EtcdServer server = EtcdServer.launch();
        Client client =
            Client.builder().endpoints(server.endpoint()).interceptor(stallsTheAcquirer).build();
        LockStore store = EtcdLockStore.of(client, "queue", Duration.ofSeconds(30))) {
      AcquireRequest holder = request("held", false);
      store.acquire(holder);
      AtomicBoolean done = new AtomicBoolean();
      Runnable acquire =
          () -> {
            while (!done.get()) {
              AcquireRequest other = request("other", false);
              store.acquire(other);
              store.release(releaseOf(other));
            }
          };
      Thread acquirer = new Thread(acquire, "acquirer");
      acquirer.start();
      try {
        eventually().until(proceed::hasQueuedThreads);

        assertThat(store.renew(List.of(renewalOf(holder))).validFor())
            .containsEntry(holder.holderId(), LONG);
        assertThat(store.release(releaseOf(holder))).isTrue();
      } finally {
        done.set(true);
        proceed.release(1_000);
        acquirer.join();
      }
    }
  }

  private static EtcdServer.Builder guarded() {
    return EtcdServer.builder().user("app", "secret").flags("--bcrypt-cost=4");
  }

  private static void assertHolderOutlives(LockStore store, Runnable change) {
    AcquireRequest holder = request("held", false);
    store.acquire(holder);

    change.run();

    assertThat(store.renew(List.of(renewalOf(holder))).validFor())
        .containsEntry(holder.holderId(), LONG);
    assertThat(store.acquire(request("other", false))).isInstanceOf(AcquireResult.Granted.class);
    assertThat(store.release(releaseOf(holder))).isTrue();
  }
}
