<?php

// Laravel's cache lock, on phpredis with its default timeout of 60 s. It has no check, and takes whole seconds.

declare(strict_types=1);

use Illuminate\Cache\PhpRedisLock;
use Illuminate\Redis\Connectors\PhpRedisConnector;
use Lockpick\{Config, Grant, Request};

require __DIR__ . '/protocol.php';
require 'Illuminate/Cache/autoload.php';
require 'Illuminate/Redis/autoload.php';

Lockpick\serve(['try'], function (Config $config): Closure {
    [$host, $port] = $config->address();
    [$redis, $seconds] = [(new PhpRedisConnector())->connect(['host' => $host, 'port' => $port], []), $config->seconds()];
    return function (Request $request) use ($redis, $seconds): ?Grant {
        $lock = new PhpRedisLock($redis, $request->key, $seconds);
        return $request->poll(fn () => $lock->get() ? new Grant($lock->release(...)) : null);
    };
});
