package redis

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster"
)

// Data implements cluster.Keeper.
func (m *masters) Data() cluster.Data { return data{m.cluster} }

// Data implements cluster.Keeper.
func (r *replicated) Data() cluster.Data { return data{r.cluster} }

// data is an application's keys, on the node that takes writes.
type data struct{ cluster *cluster.Cluster }

// on uses one connection throughout, so that a SELECT lasts.
func (d data) on(ctx context.Context, work func(*goredis.Conn) error) error {
	primary, err := d.cluster.Leader(ctx)
	if err != nil {
		return err
	}
	_, err = ask(primary, func(r *goredis.Client) (struct{}, error) {
		conn := r.Conn()
		defer conn.Close() //nolint:errcheck // The work is already done.
		return struct{}{}, work(conn)
	})
	return err
}

func (data) Close() {}

func (d data) Clear(ctx context.Context) error {
	return d.on(ctx, func(c *goredis.Conn) error { return errors.Join(c.FlushAll(ctx).Err(), c.ScriptFlush(ctx).Err()) })
}

// words splits a command as a shell would, but takes `|`, `<` and the like as letters, as redis-cli does.
func words(command string) (args []any, _ error) {
	parser := shellwords.NewParser()
	parser.SetExcludeSeparators(';', '&', '|', '<', '>', '(', ')')
	split, err := parser.Parse(command)
	if err != nil || parser.Position >= 0 {
		return nil, errors.New("it cannot be split into words: close each quotation mark, and quote a word with spaces or punctuation")
	}
	for _, word := range split {
		args = append(args, word)
	}
	return args, nil
}

// eachCommand calls f for each line of a setup. A nil is no error.
func eachCommand(text string, f func(line int, args []any) error) error {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		args, err := words(line)
		if err == nil {
			err = f(i+1, args)
		}
		if err != nil && !errors.Is(err, goredis.Nil) {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

func (d data) Load(ctx context.Context, text string) error {
	return d.on(ctx, func(c *goredis.Conn) error {
		pipeline, lines := c.Pipeline(), []int{}
		err := eachCommand(text, func(line int, args []any) error {
			pipeline.Do(ctx, args...)
			lines = append(lines, line)
			return nil
		})
		if err != nil {
			return err
		}
		done, _ := pipeline.Exec(ctx) // Each command has its own error.
		for i, command := range done {
			if err := command.Err(); err != nil && !errors.Is(err, goredis.Nil) {
				return fmt.Errorf("line %d: %w", lines[i], err)
			}
		}
		return nil
	})
}

// lua matches how a script begins, and no command does.
var lua = regexp.MustCompile(`^\s*(--|(return|local|if|for|while|do)\b|redis\.)`)

func (d data) Ask(ctx context.Context, query string) (bool, string, error) {
	return truthOf(query, func(args []any) (value any, _ error) {
		err := d.on(ctx, func(c *goredis.Conn) (err error) {
			value, err = c.Do(ctx, args...).Result()
			return err
		})
		return value, err
	})
}

func truthOf(query string, send func(args []any) (any, error)) (holds bool, result string, err error) {
	args := []any{"EVAL", query, 0}
	if !lua.MatchString(query) {
		if args, err = words(strings.TrimSpace(query)); err != nil {
			return false, "", err
		}
	}
	value, err := send(args)
	if result = fmt.Sprint(value); errors.Is(err, goredis.Nil) { // It is also what Lua's false becomes.
		result, err = "nil", nil
	}
	if err == nil {
		holds, err = cluster.Truth(result)
	}
	return holds, result, err
}

var keyspace = regexp.MustCompile(`(?m)^db(\d+):`)

func (d data) Snapshot(ctx context.Context) (func(context.Context) error, error) {
	commands := [][]any{{"FLUSHALL"}}
	err := d.on(ctx, func(c *goredis.Conn) error {
		info, err := c.Info(ctx).Result()
		if strings.Contains(info, "number_of_cached_scripts:0") { // A client then loads its scripts in each trial, as in the first.
			commands = append(commands, []any{"SCRIPT", "FLUSH"})
		}
		for _, db := range keyspace.FindAllStringSubmatch(info, -1) {
			number, _ := strconv.Atoi(db[1])
			keys, failed := dump(ctx, c, number)
			commands, err = append(append(commands, []any{"SELECT", number}), keys...), errors.Join(err, failed)
		}
		return err
	})
	return func(ctx context.Context) error {
		return d.on(ctx, func(c *goredis.Conn) error {
			pipeline := c.Pipeline()
			for _, command := range commands {
				pipeline.Do(ctx, command...)
			}
			_, err := pipeline.Exec(ctx)
			return err
		})
	}, err
}

// dump returns the commands that make one database's keys again.
func dump(ctx context.Context, c *goredis.Conn, db int) (commands [][]any, _ error) {
	if err := c.Select(ctx, db).Err(); err != nil {
		return nil, err
	}
	keys, err := c.Keys(ctx, "*").Result()
	pipeline := c.Pipeline()
	values, lives := make([]*goredis.StringCmd, len(keys)), make([]*goredis.DurationCmd, len(keys))
	for i, key := range keys {
		values[i], lives[i] = pipeline.Dump(ctx, key), pipeline.PTTL(ctx, key)
	}
	if _, failed := pipeline.Exec(ctx); !errors.Is(failed, goredis.Nil) { // A key may just have expired.
		err = errors.Join(err, failed)
	}
	for i, key := range keys {
		if values[i].Err() == nil {
			commands = append(commands, []any{"RESTORE", key, max(0, lives[i].Val().Milliseconds()), values[i].Val(), "REPLACE"})
		}
	}
	return commands, err
}
