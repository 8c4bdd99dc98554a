//go:build e2e

package stack

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// call is an HTTP request. body and reply are optional, and are JSON. If reply is a *string, it gets the raw reply.
type call struct {
	method, url string
	header      http.Header
	body, reply any
}

// send fails on any status but a 2xx.
func send(ctx context.Context, client *http.Client, c call) error {
	var body bytes.Buffer
	if c.body != nil {
		if err := json.NewEncoder(&body).Encode(c.body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, c.method, c.url, &body)
	if err != nil {
		return err
	}
	if c.header != nil {
		request.Header = c.header
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	content, err := io.ReadAll(reply.Body)
	switch text, wantsText := c.reply.(*string); {
	case err != nil:
		return err
	case reply.StatusCode/100 != 2:
		return fmt.Errorf("%s %s: HTTP %d: %s", c.method, c.url, reply.StatusCode, content)
	case wantsText:
		*text = string(content)
	case c.reply != nil:
		err = json.Unmarshal(content, c.reply)
	}
	return err
}
