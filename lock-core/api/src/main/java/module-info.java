/** Locks and once-per-firing jobs, over any store on the module path. */
module dev.soloist {
  requires static org.jspecify;

  exports dev.soloist;
  exports dev.soloist.jobs;
  exports dev.soloist.spi;

  uses dev.soloist.spi.CoroutineBridge;
  uses dev.soloist.spi.LockStoreProvider;

  provides dev.soloist.spi.LockStoreProvider with
      dev.soloist.MemoryStoreProvider;
}
