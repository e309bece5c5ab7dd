package dev.soloist.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.spi.RecordStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FolderRecordsTest {
  @TempDir Path dir;
  @AutoClose FolderStore store;
  RecordStore records;

  @BeforeEach
  void open() throws IOException {
    store = Steps.open("file:" + dir + "?timeout=60s");
    records = store.records().orElseThrow();
    Files.createDirectory(dir.resolve(".records"));
  }

  @Test
  void format1Opens() throws IOException {
    Files.writeString(
        dir.resolve(".records/billing_run~5df923b5fcf0d4021f061db616e5ee9e.entry"),
        "format=1\nkey=Billing.run\nversion=v7\n\nfirst\nend\n\nend\n");

    assertThat(records.read("Billing.run").entry())
        .isEqualTo(new RecordStore.Entry("Billing.run", "first\nend\n", "v7"));
  }

  @ParameterizedTest
  @CsvSource({
    "format=1|key=job|version=v||cut sh, is damaged",
    "format=1|key=other|version=v||text|end|, is damaged",
    "format=2|anything, Upgrade Soloist"
  })
  void unreadableFileIsRefusedAndLeftAsItIs(String lines, String message) throws IOException {
    String text = lines.replace('|', '\n');
    Path file = Files.writeString(dir.resolve(".records/job.entry"), text);

    assertThatThrownBy(() -> records.write(new RecordStore.Write("job", "new", "v")))
        .hasMessageContainingAll(file.toString(), message);
    assertThat(file).hasContent(text);
    records.write(new RecordStore.Write("other", "text", null));
    assertThat(records.scan("", null, 10).entries())
        .extracting(RecordStore.Entry::key)
        .containsExactly("other");
  }

  @Test
  void aScanOfOneGroupPagesThroughNoOther() {
    for (String key : List.of("history/1/a", "jobs/a", "jobs/b", "replicas//É x")) {
      records.write(new RecordStore.Write(key, "text", null));
    }
    RecordStore.Page page = records.scan("replicas/", null, 2);
    assertThat(page.entries()).extracting(RecordStore.Entry::key).containsExactly("replicas//É x");
    assertThat(page.next()).isNull();
  }

  @Test
  void twoProcessesThatWriteOneVersionGiveOneWinner() throws IOException {
    try (Replica first = new Replica("file:" + dir + "?timeout=60s");
        Replica second = new Replica("file:" + dir + "?timeout=60s")) {
      String version = records.write(new RecordStore.Write("job", "", null)).orElseThrow();
      for (int i = 0; i < 25; i++) {
        first.send("write job " + version);
        second.send("write job " + version);
        Stream<String> answers = Stream.of(first.answer(), second.answer());
        version = records.read("job").entry().version();
        assertThat(answers).containsExactlyInAnyOrder(version, "conflict");
      }
    }
  }
}
