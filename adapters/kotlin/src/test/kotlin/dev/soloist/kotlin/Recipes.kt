package dev.soloist.kotlin

import dev.soloist.Election
import dev.soloist.Lease
import dev.soloist.LockOptions
import dev.soloist.Locker
import dev.soloist.spring.aop.DistributedLock
import dev.soloist.spring.scheduling.SingletonJob
import java.time.Duration
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import org.springframework.scheduling.annotation.Scheduled

// The snippets of docs/kotlin.md.

fun interface Ledger {
  suspend fun write(entry: String, token: Long)
}

suspend fun export(locker: Locker, ledger: Ledger) {
  val patient = LockOptions.defaults().withWait(Duration.ofMinutes(1))
  withLock(locker, "export", patient) { lease -> ledger.write("exported", lease.token()) }
}

open class Payments(private val ledger: Ledger) {
  @DistributedLock(key = "payment-#{#orderId}", waitTime = "1m")
  open suspend fun pay(orderId: Long) {
    ledger.write("paid $orderId", currentCoroutineContext().lease!!.token())
  }
}

class Invoices(private val ledger: Ledger) {
  @Scheduled(fixedDelayString = "1h")
  @SingletonJob(name = "invoices")
  suspend fun send() {
    delay(10)
    ledger.write("sent", Lease.current().orElseThrow().token())
  }
}

fun relay(locker: Locker, ledger: Ledger): Election =
  locker
    .election("outbox")
    .suspendingTask { lease ->
      while (true) {
        ledger.write("relayed", lease.token())
        delay(1000)
      }
    }
    .start()
