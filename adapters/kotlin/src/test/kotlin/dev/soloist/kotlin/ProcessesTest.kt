package dev.soloist.kotlin

import dev.soloist.LockBusyException
import dev.soloist.LockOptions
import dev.soloist.Locker
import dev.soloist.servers.RedisServer
import java.nio.file.Path
import java.time.Duration
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeoutOrNull
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test

/** Pays order 7 until its input is closed, and reports its token on standard output. */
object Payer {
  @JvmStatic
  fun main(arguments: Array<String>) {
    val ledger = Ledger { _, token ->
      println(token)
      withContext(Dispatchers.IO) { System.`in`.read() }
    }
    Locker.open(arguments[0]).use { locker ->
      application(locker, ledger, Payments::class.java).use {
        runBlocking { it.getBean(Payments::class.java).pay(7) }
      }
    }
  }
}

/** Leads until it is ended, and reports its token on standard output. */
object Replica {
  @JvmStatic
  fun main(arguments: Array<String>) {
    val locker = Locker.open(arguments[0])
    Runtime.getRuntime().addShutdownHook(Thread(locker::close))
    locker
      .election("outbox")
      .lease(Duration.parse(arguments[1]))
      .suspendingTask { lease ->
        try {
          println(lease.token())
          awaitCancellation()
        } finally {
          println("cancelled")
        }
      }
      .start()
    System.`in`.read()
  }
}

@Tag("processes")
class ProcessesTest {
  private val processes = mutableListOf<Process>()

  private fun replica(url: String, lease: String) = start(Replica::class.java, url, lease)

  private fun start(main: Class<*>, vararg arguments: String): Process {
    val java = Path.of(System.getProperty("java.home"), "bin", "java").toString()
    val options = listOf("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"))
    return ProcessBuilder(listOf(java) + options + main.name + arguments)
      .redirectError(ProcessBuilder.Redirect.DISCARD)
      .start()
      .also(processes::add)
  }

  @AfterEach fun endProcesses() = processes.forEach { it.destroyForcibly().onExit().join() }

  @Test
  fun aLockedFunctionWaitsForTheSameOneInAnotherProcess(): Unit = runBlocking {
    RedisServer.launch().use { redis ->
      val firstToken = start(Payer::class.java, redis.url()).inputReader().readLine().toLong()
      val token = CompletableDeferred<Long>()
      val ledger = Ledger { _, own -> token.complete(own) }
      Locker.open(redis.url()).use { locker ->
        application(locker, ledger, Payments::class.java).use { context ->
          val payment = launch { context.getBean(Payments::class.java).pay(7) }
          assertThat(withTimeoutOrNull(500) { token.await() }).isNull()
          processes.single().outputStream.close()
          payment.join()
          assertThat(token.await()).isGreaterThan(firstToken)
        }
      }
    }
  }

  @Test
  fun aKilledLeaderIsReplacedAndATerminatedOneHandsOverWithoutWaitingForItsLease(): Unit =
    runBlocking {
      RedisServer.launch().use { redis ->
        Locker.open(redis.url()).use { locker ->
          val first = replica(redis.url(), "PT5S")
          val firstToken = first.inputReader().readLine().toLong()
          val second = replica(redis.url(), "PT1H")
          assertThat(failureOf { withLock(locker, "outbox") {} })
            .isInstanceOf(LockBusyException::class.java)

          first.destroyForcibly()
          val secondToken = second.inputReader().readLine().toLong()
          assertThat(secondToken).isGreaterThan(firstToken)
          assertThat(locker.admin().inspect("outbox").leader().get().owner().pid())
            .isEqualTo(second.pid())

          // Through the handle, since Process.destroy also closes the pipes.
          second.toHandle().destroy()
          val waiting = LockOptions.defaults().withWait(Duration.ofMinutes(1))
          withLock(locker, "outbox", waiting) { lease ->
            assertThat(second.inputReader().ready()).isTrue()
            assertThat(second.inputReader().readLine()).isEqualTo("cancelled")
            assertThat(leaseAfterSuspending()).isEqualTo("outbox")
            assertThat(lease.token()).isGreaterThan(secondToken)
          }
        }
      }
    }
}
