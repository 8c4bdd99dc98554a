package controller

import (
	"context"
	"errors"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// slowCreates is a client whose creates stay in flight until finish is closed, even if they are cancelled.
type slowCreates struct {
	client.Client
	finish chan struct{}
}

func (s slowCreates) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	<-s.finish
	return s.Client.Create(ctx, object, options...)
}

func TestTermEndsOnlyAfterItsWrites(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		c.createTenant("acme", "{}")
		slow := slowCreates{c.Client, make(chan struct{})}
		c.Client = slow
		resign := c.lead()
		ended := make(chan struct{})
		go func() {
			resign()
			close(ended)
		}()
		advance(leaseDuration)
		select {
		case <-ended:
			t.Error("Run returned while the home was being created")
		default:
		}
		close(slow.finish)
		<-ended
	})
}

func TestNothingIsWrittenBetweenTerms(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(_ *testing.T, c *fakeCluster) {
		resign := c.lead()
		resign()
		tenant := c.createTenant("acme", "{}")
		c.wantReady(tenant, "")
		c.wantExists(namespace("tenant-acme"), false)

		c.lead()
		c.wantReady(tenant, "InEffect")
	})
}

func TestTermEndsIfSettlingFails(t *testing.T) {
	inFakeCluster(t, tenancy.Options{}, func(t *testing.T, c *fakeCluster) {
		failure := errors.New("broken")
		c.Settle = func(context.Context) error { return failure }
		if err := c.Run(t.Context()); !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
	})
}
