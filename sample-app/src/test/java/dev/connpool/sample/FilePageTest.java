package dev.connpool.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FilePageTest {
    @Test
    void aPageNumberOutOfRangeGivesTheNearestPage() {
        List<StoredFile> files = IntStream.range(0, 41)
                .mapToObj(i -> new StoredFile("id" + i, "name", 1536, false))
                .toList();

        assertThat(FilePage.of(files, "", -1).rows()).hasSize(20);
        assertThat(FilePage.of(files, "", 99).rows())
                .containsExactly(new FilePage.Row(files.get(40), "1.5 KB", "file"));
    }

    @Test
    void aSearchFindsAllItsWordsInAnyOrder() {
        StoredFile report = new StoredFile("id1", "annual  report 2026.pdf", 1, false);
        List<StoredFile> files = List.of(report, new StoredFile("id2", "annual party", 1, false));

        for (String search : List.of("annual report", "annual  report", "2026 annual", "annual\u3000pdf")) {
            assertThat(FilePage.of(files, search, 1).rows())
                    .extracting(FilePage.Row::file)
                    .containsExactly(report);
        }
    }

    @Test
    void aSearchIgnoresCaseSpacesAroundItAndHowAnAccentIsWritten() {
        StoredFile fromAMac = new StoredFile("id1", "Cafe\u0301 (1).jpg", 1, false);
        List<StoredFile> files = List.of(fromAMac, new StoredFile("id2", "tea", 1, false));

        for (String search : List.of(" CAFÉ ", "(1", "id1")) {
            assertThat(FilePage.of(files, search, 1).rows())
                    .extracting(FilePage.Row::file)
                    .containsExactly(fromAMac);
        }
    }
}
