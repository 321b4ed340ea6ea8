package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class PoolSettingsTest {

    @Test
    void hasTheDocumentedDefaults() {
        assertThat(PoolSettings.builder().build())
                .isEqualTo(PoolSettings.builder()
                        .initSize(1)
                        .maxActive(16)
                        .minIdle(1)
                        .maxWait(ofSeconds(5))
                        .openTimeout(ofSeconds(10))
                        .validateAfter(ofSeconds(1))
                        .keepalive(ofSeconds(30))
                        .idleTimeout(ofMinutes(10))
                        .maxLifetime(ofMinutes(30))
                        .leakThreshold(ofMinutes(5))
                        .closeLeaks(false)
                        .drainTimeout(ofSeconds(30))
                        .required(false)
                        .build());
    }

    @Test
    void unsetDefaultsGiveWayToSetValues() {
        assertThat(PoolSettings.builder().maxActive(1).build().initSize()).isEqualTo(1);
        assertThat(PoolSettings.builder().minIdle(30).build().maxActive()).isEqualTo(30);
        assertThat(PoolSettings.builder().initSize(20).build())
                .extracting(PoolSettings::maxActive, PoolSettings::minIdle)
                .containsExactly(20, 20);
    }

    @Test
    void aBadValueIsRefusedNamingEveryKeyAtFault() {
        refused(it -> it.initSize(5).maxActive(2), "init-size", "max-active");
        refused(it -> it.minIdle(5).maxActive(2), "min-idle", "max-active");
        refused(it -> it.initSize(-1), "init-size");
        refused(it -> it.maxActive(0), "max-active");
        refused(it -> it.maxActive(65_537), "max-active");
        refused(it -> it.maxWaiters(-1), "max-waiters");
        refused(it -> it.maxUses(0), "max-uses");
        refused(it -> it.maxWait(ofMillis(-1)), "max-wait");
        refused(it -> it.keepalive(Duration.ZERO), "keepalive");
        refused(it -> it.maxLifetime(Duration.ZERO), "max-lifetime");
    }

    private static void refused(UnaryOperator<PoolSettings.Builder> change, String... keys) {
        assertThatThrownBy(() -> change.apply(PoolSettings.builder()).build())
                .hasMessageContainingAll(keys)
                .isInstanceOfSatisfying(
                        InvalidSettingException.class,
                        e -> assertThat(e.settings()).containsExactly(keys));
    }

    @Test
    void aDefaultStillGivesWayAfterToBuilder() {
        assertThat(PoolSettings.builder().build().toBuilder().initSize(20).build())
                .isEqualTo(PoolSettings.builder().initSize(20).build())
                .hasSameHashCodeAs(
                        PoolSettings.builder().initSize(20).maxActive(20).build())
                .isNotEqualTo(PoolSettings.builder().initSize(20).maxTotal(30).build())
                .asString()
                .contains("init-size=20", "max-wait=5s", "max-total=none");
    }

    @Test
    void aBuilderThatIsUsedAgainDoesNotChangeEarlierSettings() {
        PoolSettings.Builder builder = PoolSettings.builder().maxActive(3);
        PoolSettings first = builder.build();
        builder.maxActive(4);
        assertThat(first.toBuilder().build().maxActive()).isEqualTo(3);
    }
}
