package dev.soloist.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileNamesTest {
  @ParameterizedTest
  @ValueSource(strings = {"billing", "nightly-export_2", "a.b.c", "7"})
  void plainNameIsItsOwnFileName(String name) {
    assertThat(FileNames.stem(name)).isEqualTo(name);
  }

  @Test
  void encodingIsPartOfTheStoredFormat() {
    assertThat(FileNames.stem("Billing.run"))
        .isEqualTo("billing_run~5df923b5fcf0d4021f061db616e5ee9e");
  }

  @Test
  void namesStayApartAndHarmlessOnAnyFileSystem() {
    List<String> names =
        List.of(
            "job",
            "Job",
            "JOB",
            "job ",
            "job+1",
            ".",
            "..",
            "../job",
            "/etc/job",
            "a\\b",
            "a:b",
            "-rf",
            ".soloist",
            "nul",
            "con.txt",
            "\u00e9",
            "e\u0301",
            "\u212a",
            "k",
            "x".repeat(511),
            "x".repeat(512),
            "\ud83d\udd12".repeat(128),
            FileNames.stem("Job"));
    assertThat(names.stream().map(FileNames::stem))
        .doesNotHaveDuplicates()
        .doesNotContain("nul", "con.txt")
        .allMatch(stem -> stem.matches("[a-z0-9_][a-z0-9._~-]{0,79}"));
  }
}
