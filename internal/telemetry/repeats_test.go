package telemetry_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/telemetry"
)

func TestRepeatedLineIsLoggedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := slog.New(telemetry.WithoutRepeats(slog.NewTextHandler(&out, nil)))
		for attempt := range 90 {
			log.With(
				"attempt",
				attempt,
			).Error(
				"failed",
				"err",
				fmt.Sprintf(`Get "https://api/%d": dial tcp: refused`, attempt),
			)
			time.Sleep(time.Second)
		}
		log.Error("failed", "err", "another cause")
		if got := out.String(); strings.Count(got, "\n") != 3 || !strings.Contains(got, "attempt=60") {
			t.Errorf("got:\n%s", got)
		}
	})
}
