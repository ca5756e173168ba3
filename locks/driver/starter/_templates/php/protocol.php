<?php

// Lockpick's driver protocol, version 1. There is nothing to edit here.
//
// Requests are served one at a time. An exception is answered "unknown": nobody can tell what the call did.

declare(strict_types=1);

namespace Lockpick;

use Closure;
use Throwable;

const KEPT_GRANTS = 4096; // how many released or lost grants stay addressable

function now(): float
{
    return hrtime(true) / 1e9;
}

final class Config
{
    /**
     * @param list<string> $endpoints host:port; faults reach only the traffic that goes here
     * @param array<string, string> $params with the "counting" cap, "permits" says how many may hold a key
     */
    public function __construct(public string $backend, public array $endpoints, public int $ttlMs, public array $params)
    {
    }

    /** Rounds the TTL up to whole seconds. Call it while connecting, and the lock is judged by that TTL. */
    public function seconds(): int
    {
        $this->ttlMs = intdiv($this->ttlMs + 999, 1000) * 1000;
        return intdiv($this->ttlMs, 1000);
    }

    /** @return array{string, int} the host and the port of the first endpoint */
    public function address(): array
    {
        [$host, $port] = explode(':', $this->endpoints[0]);
        return [$host, (int) $port];
    }
}

final class Request
{
    /** The lease begins no earlier. */
    public float $asked;

    /** A wait of zero tries once. A fair lock calls $queued once the request has its place. */
    public function __construct(public string $key, public string $owner, public int $waitMs, public bool $shared, public Closure $queued)
    {
        $this->asked = now();
    }

    /** @param Closure(): ?Grant $tryOnce is repeated until the wait is over */
    public function poll(Closure $tryOnce): ?Grant
    {
        $deadline = now() + $this->waitMs / 1000;
        while (!($grant = $tryOnce()) && now() < $deadline) {
            usleep(10_000);
            $this->asked = now();
        }
        return $grant;
    }
}

/** One acquisition. Each call returns false if the lock is no longer ours. */
final class Grant
{
    /**
     * @param Closure(): ?bool $release returns null if the library does not say how it went
     * @param ?Closure(): bool $check with none, the lock counts as held while its lease must last
     * @param ?Closure(): bool $extend with the "extend" cap
     */
    public function __construct(public Closure $release, public ?Closure $check = null, public ?Closure $extend = null, public ?int $token = null)
    {
    }
}

final class Session
{
    private ?Closure $acquire = null;
    private float $ttl = 0;
    /** @var array<string, array{Grant, float}> each grant, and the earliest start of its present lease */
    private array $holds = [];
    /** @var array<string, true> */
    private array $ended = [];

    /** @param list<string> $caps */
    public function __construct(private array $caps, private Closure $connect)
    {
    }

    /** @param array<string, mixed> $message */
    public static function send(array $message): void
    {
        fwrite(STDOUT, json_encode($message, JSON_INVALID_UTF8_SUBSTITUTE) . "\n");
    }

    /**
     * @param array<string, mixed> $message
     * @return array<string, mixed>
     */
    public function answer(array $message): array
    {
        $op = $message['op'] ?? '';
        if ($op === 'init' && ($message['version'] ?? 0) === 1) {
            $config = new Config($message['backend'], $message['endpoints'] ?? [], $message['ttl_ms'], $message['params'] ?? []);
            $this->acquire = ($this->connect)($config);
            $this->ttl = $config->ttlMs / 1000;
            return ['result' => 'ok', 'caps' => $this->caps, 'ttl_ms' => $config->ttlMs];
        }
        return match ($op) {
            'acquire' => $this->acquire($message),
            'check', 'extend', 'release' => ['result' => $this->onGrant($op, $message['grant'])],
            'do' => ['result' => 'ok'], // Answering shows that this process is awake.
            'time' => ['result' => 'ok', 'unix_ms' => (int) (microtime(true) * 1000)],
            default => ['result' => 'unsupported', 'error' => "version 1 of this driver can't serve this $op"],
        };
    }

    /**
     * @param array<string, mixed> $message
     * @return array<string, string>
     */
    private function acquire(array $message): array
    {
        $queued = fn () => self::send(['queued' => $message['id']]);
        $request = new Request($message['key'], $message['owner'] ?? '', $message['wait_ms'] ?? 0, ($message['mode'] ?? '') === 'shared', $queued);
        $grant = ($this->acquire ?? throw new \LogicException('send init first'))($request);
        if ($grant === null) {
            return ['result' => 'busy'];
        }
        $this->holds[$message['grant']] = [$grant, $request->asked];
        return $grant->token === null ? ['result' => 'ok'] : ['result' => 'ok', 'token' => (string) $grant->token];
    }

    private function onGrant(string $op, string $name): string
    {
        if (!isset($this->holds[$name])) {
            return 'lost';
        }
        [$grant, $sent] = [$this->holds[$name][0], now()];
        $call = $grant->$op ?? ($op === 'check' ? fn () => $this->surelyLeased($name) : null);
        if ($call === null) {
            return 'unsupported';
        }
        if ($op === 'release') {
            $this->retire($name);
        }
        $ours = $call();
        if ($ours === null) {
            return 'unknown';
        }
        if (!$ours) {
            $this->retire($name);
            return 'lost';
        }
        if ($op === 'extend') {
            $this->holds[$name][1] = $sent;
        }
        return $op === 'check' ? 'held' : 'ok';
    }

    /** The check of a library that has none. It claims no more than the grant itself promised. */
    private function surelyLeased(string $name): ?bool
    {
        $sure = $this->ttl * (in_array('renews', $this->caps) ? 0.25 : 0.75); // A session may be older than the grant.
        return isset($this->ended[$name]) ? false : (now() - $this->holds[$name][1] < $sure ?: null);
    }

    private function retire(string $name): void
    {
        $this->ended[$name] = true;
        if (count($this->ended) > KEPT_GRANTS) {
            $oldest = array_key_first($this->ended);
            unset($this->ended[$oldest], $this->holds[$oldest]);
        }
    }
}

/**
 * Answers requests until the input ends.
 *
 * @param list<string> $caps any of token, extend, try, renews, connection, reentrant, fair, counting, shared
 * @param Closure(Config): (Closure(Request): ?Grant) $connect returns the function that acquires
 */
function serve(array $caps, Closure $connect): void
{
    $session = new Session($caps, $connect);
    while (($line = fgets(STDIN)) !== false) {
        if (trim($line) === '') {
            continue;
        }
        $message = json_decode($line, true, flags: JSON_THROW_ON_ERROR);
        try {
            $reply = $session->answer($message);
        } catch (Throwable $error) {
            fwrite(STDERR, "$error\n");
            $reply = ['result' => 'unknown', 'error' => $error::class . ': ' . $error->getMessage()];
        }
        Session::send(['id' => $message['id']] + $reply);
    }
}
