// Package rest makes the JSON calls of locks and probes whose server speaks HTTP.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// ErrNotFound and ErrConflict are a server's plain noes.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
)

// Client stays with one endpoint, and moves on to the next after an error. It never sends a write again.
type Client struct {
	endpoints []string
	current   atomic.Int64
	http      http.Client
}

// New returns a client that gives each call so long, and uses no proxy.
func New(endpoints []string, timeout time.Duration) *Client {
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 8}
	return &Client{endpoints: endpoints, http: http.Client{Transport: transport, Timeout: timeout}}
}

// Close closes its connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Call sends in and decodes the reply into out. Either may be nil.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	current := c.current.Load()
	err := c.call(ctx, method, "http://"+c.endpoints[current%int64(len(c.endpoints))]+path, in, out)
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrConflict) {
		c.current.CompareAndSwap(current, current+1)
	}
	return err
}

func (c *Client) call(ctx context.Context, method, url string, in, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close() //nolint:errcheck // It is only read.
	switch body, err = io.ReadAll(reply.Body); {
	case err != nil:
		return err
	case reply.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case reply.StatusCode == http.StatusConflict:
		return ErrConflict
	case reply.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s: %.200s", reply.Status, bytes.TrimSpace(body))
	case out == nil:
		return nil
	}
	return json.Unmarshal(body, out)
}

// Unsent reports whether a call surely failed before it was sent.
func Unsent(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}
