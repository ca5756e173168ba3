package main

// Just enough of a Redis client for the placeholder lock. Delete it with that lock.

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net"
	"strconv"
	"strings"
)

type respClient struct {
	endpoint string
	conn     net.Conn
}

// dialRedis connects now, so that an early fault finds a connection.
func dialRedis(ctx context.Context, endpoint string) (*respClient, error) {
	c := &respClient{endpoint: endpoint}
	_, err := c.eval(ctx, "return 1", nil)
	return c, err
}

// eval runs a Lua script that returns an integer.
func (c *respClient) eval(ctx context.Context, script string, keys []string, args ...any) (n uint64, err error) {
	if c.conn == nil {
		if c.conn, err = new(net.Dialer).DialContext(ctx, "tcp", c.endpoint); err != nil {
			return 0, err
		}
	}
	words := append([]string{"EVAL", script, strconv.Itoa(len(keys))}, keys...)
	for _, arg := range args {
		words = append(words, fmt.Sprint(arg))
	}
	if n, err = c.call(ctx, words); err != nil {
		_ = c.conn.Close() // or a late reply would answer the next call
		c.conn = nil
	}
	return n, err
}

func (c *respClient) call(ctx context.Context, words []string) (uint64, error) {
	deadline, _ := ctx.Deadline()
	if err := c.conn.SetDeadline(deadline); err != nil {
		return 0, err
	}
	request := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		request += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
	}
	if _, err := c.conn.Write([]byte(request)); err != nil {
		return 0, err
	}
	line, err := bufio.NewReader(c.conn).ReadString('\n')
	if err != nil {
		return 0, err
	}
	if line[0] != ':' {
		return 0, fmt.Errorf("redis answered %q", line)
	}
	return strconv.ParseUint(strings.TrimSpace(line[1:]), 10, 64)
}

func newSecret() string {
	var secret [16]byte
	if _, err := rand.Read(secret[:]); err != nil {
		panic(err)
	}
	return hex.EncodeToString(secret[:])
}
