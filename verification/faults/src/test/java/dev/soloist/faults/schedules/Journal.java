package dev.soloist.faults.schedules;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;

/** The runs of all replicas, in a file for each job. */
record Journal(Path folder) {

  void add(Run run) {
    // Unlike a channel, this stream also writes for a job that has been interrupted.
    try (OutputStream out = new FileOutputStream(file(run.job()).toFile(), true)) {
      out.write((run.toLine() + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the job's runs in the order of their tokens. */
  List<Run> runs(String job) {
    Path file = file(job);
    try {
      String text = Files.exists(file) ? Files.readString(file) : "";
      return text.substring(0, text.lastIndexOf('\n') + 1)
          .lines()
          .map(Run::parse)
          .sorted(Comparator.comparingLong(Run::token))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path file(String job) {
    return folder.resolve(job + ".runs");
  }
}
