package cache_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/cache"
)

func TestPayerPushesOutOnlyItsOwnAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := cache.New[int](cache.Options{Size: 100, Share: 30, LoadTimeout: time.Second})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		wasKept := func(payer string, key int) bool {
			kept := true
			_, _ = c.Get(t.Context(), fmt.Sprint(payer, key), func(context.Context) (cache.Answer[int], error) {
				kept = false
				return cache.Answer[int]{Expires: time.Now().Add(time.Hour), Payer: payer, Size: 10}, nil
			})
			return kept
		}
		wasKept("quiet", 0)
		for key := range 1000 {
			wasKept("noisy", key)
		}
		if !wasKept("quiet", 0) || !wasKept("noisy", 999) || !wasKept("noisy", 997) || wasKept("noisy", 996) {
			t.Error("want the neighbour's answer and the payer's last three")
		}
	})
}
