<?php

// Your lock goes here, in place of this one. Let errors and timeouts throw.

declare(strict_types=1);

use Lockpick\{Config, Grant, Request};

require __DIR__ . '/protocol.php';
require __DIR__ . '/resp.php';

const TAKE = "if redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('incr', KEYS[2]) end return 0";
const IF_OURS = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return ";

// Drop the caps that your lock lacks.
Lockpick\serve(['token', 'extend', 'try'], function (Config $config): Closure {
    $redis = new Resp($config->endpoints[0]); // Connect, through the endpoints alone.

    // Return null if the lock is taken.
    return fn (Request $request): ?Grant => $request->poll(function () use ($redis, $config, $request): ?Grant {
        [$keys, $secret] = [["lock:$request->key", "token:$request->key"], bin2hex(random_bytes(16))];
        $ifOurs = fn (string $action): bool => $redis->eval(IF_OURS . $action, $keys, $secret, $config->ttlMs) === 1;
        $token = $redis->eval(TAKE, $keys, $secret, $config->ttlMs);
        // Each call returns false once the lock is lost.
        return $token === 0 ? null : new Grant(
            check: fn () => $ifOurs('1'), // ask just what your application would ask
            extend: fn () => $ifOurs("redis.call('pexpire', KEYS[1], ARGV[2])"),
            release: fn () => $ifOurs("redis.call('del', KEYS[1])"),
            token: $token,
        );
    });
});
