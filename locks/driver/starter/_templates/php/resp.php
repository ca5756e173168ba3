<?php

declare(strict_types=1);

/** Just enough of a Redis client for the placeholder. Delete it with that. */
final class Resp
{
    /** @var ?resource */
    private $stream = null;

    public function __construct(private string $endpoint)
    {
        $this->eval('return 1', []); // Connect now, so that an early fault finds a connection.
    }

    /**
     * Runs a Lua script that returns an integer.
     *
     * @param list<string> $keys
     */
    public function eval(string $script, array $keys, string|int ...$args): int
    {
        $words = array_map('strval', ['EVAL', $script, count($keys), ...$keys, ...$args]);
        // A connection is kept only after a whole reply, so a late one can't answer the next call.
        $stream = $this->stream ?? stream_socket_client("tcp://$this->endpoint", timeout: 5) ?: throw new RuntimeException('no connection');
        $this->stream = null;
        stream_set_timeout($stream, 5);
        fwrite($stream, '*' . count($words) . "\r\n" . implode(array_map(fn (string $word) => '$' . strlen($word) . "\r\n$word\r\n", $words)));
        $line = (string) fgets($stream);
        if (!preg_match('/^:(\d+)\r\n/', $line, $number)) {
            throw new RuntimeException("Redis answered '$line'");
        }
        $this->stream = $stream;
        return (int) $number[1];
    }
}
