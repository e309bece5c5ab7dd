/** Stores that keep their locks in a folder. */
module dev.soloist.file {
  requires static com.sun.jna;
  requires static org.jspecify;
  requires transitive dev.soloist;

  exports dev.soloist.file;

  provides dev.soloist.spi.LockStoreProvider with
      dev.soloist.file.FileStoreProvider;
}
