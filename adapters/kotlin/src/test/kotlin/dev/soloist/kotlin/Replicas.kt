package dev.soloist.kotlin

import dev.soloist.Lease
import dev.soloist.LockOptions
import dev.soloist.Locker
import dev.soloist.ManualClock
import dev.soloist.MemoryLockStore
import java.time.Duration
import java.time.Instant
import java.util.concurrent.Semaphore
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach

/** Two lockers on one memory store and one manual clock. */
abstract class Replicas {
  val clock = ManualClock(Instant.now())
  private val store = MemoryLockStore(clock)
  val here: Locker = Locker.builder(store).clock(clock).build()
  val there: Locker = Locker.builder(store).clock(clock).drainTimeout(Duration.ZERO).build()
  val patient: LockOptions = LockOptions.defaults().withWait(Duration.ofHours(1))

  fun test(body: suspend CoroutineScope.() -> Unit) = runBlocking(Dispatchers.Default, body)

  fun isFree(name: String) = store.inspect(name).holders().isEmpty()

  /** Takes the lock away, and lets its holder find out at the next renewal. */
  fun takeAway(name: String) {
    there.admin().forceRelease(name)
    clock.advance(Duration.ofSeconds(11))
  }

  suspend fun until(condition: () -> Boolean) {
    while (!condition()) delay(2)
  }

  suspend fun assertStaysTaken(name: String) {
    delay(100)
    assertThat(isFree(name)).isFalse()
  }

  @AfterEach
  fun closeLockers() {
    here.close()
    there.close()
  }
}

/** Work that runs until it is cancelled, and then blocks in its clean-up until it may end. */
class SlowToStop {
  val started = CompletableDeferred<String>()
  val cancelled = CompletableDeferred<Unit>()
  val mayEnd = Semaphore(0)
  val cleanedUp = CompletableDeferred<Unit>()

  suspend fun run() {
    try {
      started.complete(leaseAfterSuspending())
      awaitCancellation()
    } finally {
      withContext(NonCancellable + Dispatchers.IO) {
        cancelled.complete(Unit)
        mayEnd.acquire()
        cleanedUp.complete(Unit)
      }
    }
  }
}

/** Returns the current lease's name, having checked that the context and the thread agree. */
suspend fun leaseAfterSuspending(): String {
  delay(1)
  return withContext(Dispatchers.IO) {
    assertThat(Lease.current().orElse(null)).isSameAs(currentCoroutineContext().lease)
    Lease.current().map { it.name() }.orElse("none")
  }
}

suspend fun failureOf(body: suspend () -> Any?) = runCatching { body() }.exceptionOrNull()
