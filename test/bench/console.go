//go:build e2e

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenantgate/tenantgate/test/stack"
)

// console has a browser open the operator's list of the large world, at the replica that leads it.
func (b *bench) console(ctx context.Context) error {
	if err := b.fillCluster(ctx, *large); err != nil {
		return err
	}
	const account = "console-bench"
	_, accountErr := b.Admin.Kubectl(ctx, "-n", "kube-system", "create", "serviceaccount", account)
	_, bindingErr := b.Admin.Kubectl(ctx, "create", "clusterrolebinding", account, "--clusterrole=cluster-admin",
		"--serviceaccount=kube-system:"+account)
	token, tokenErr := b.Admin.Kubectl(ctx, "-n", "kube-system", "create", "token", account, "--duration=2h")
	address := stack.FreeAddress()
	gate, err := b.newGate("console", "--kubeconfig=account.kubeconfig", "--gateway-listen="+address, "--console")
	if err = errors.Join(accountErr, bindingErr, tokenErr, err); err != nil {
		return err
	}
	if _, err := b.start(ctx, gate.Process, gate.URL); err != nil {
		return err
	}
	defer gate.Terminate()
	if err := untilLeadingAndQuiet(ctx, gate); err != nil {
		return err
	}
	printed, err := b.Admin.Run(ctx, strings.TrimSpace(token), "node",
		filepath.Join(b.Binary, "../../test/console/bench.js"), "https://"+address+"/console/")
	if err != nil {
		return err
	}
	var measured struct {
		Tenants                        int
		LoadMillis, SearchMillis, Size []float64
	}
	if err := json.Unmarshal([]byte(printed), &measured); err != nil {
		return err
	} else if measured.Tenants < *large {
		return fmt.Errorf("the list has only %d tenants", measured.Tenants)
	}
	fmt.Printf("With %d tenants, the list is usable after %.0f ms, and a search shows its result after %.0f ms.\n",
		measured.Tenants, measured.LoadMillis, measured.SearchMillis)
	b.targets.add("console: the operator's list is usable, median ms", "2000", median(measured.LoadMillis))
	b.targets.add("console: from a key stroke to the search's result, median ms", "200", median(measured.SearchMillis))
	b.targets.add("console: the first load, compressed KB", "300", median(measured.Size)/1000)
	return nil
}
