<?php

// Symfony Lock, on phpredis or on PDO.

declare(strict_types=1);

use Lockpick\{Config, Grant, Request};
use Symfony\Component\Lock\{Exception\LockConflictedException, Exception\LockExpiredException, LockFactory, Store};

require __DIR__ . '/protocol.php';
require 'Symfony/Component/Lock/autoload.php';

Lockpick\serve(['extend', 'try'], function (Config $config): Closure {
    [$host, $port] = $config->address();
    if ($config->backend === 'redis') {
        ($redis = new Redis())->connect($host, $port);
        [$store, $ttl] = [new Store\RedisStore($redis), $config->ttlMs / 1000];
    } else {
        $dsn = ($config->backend === 'mysql' ? 'mysql' : 'pgsql') . ":host=$host;port=$port;dbname={$config->params['database']}";
        [$store, $ttl] = [new Store\PdoStore(new PDO($dsn, $config->params['user'])), $config->seconds()];
    }
    return function (Request $request) use ($store, $ttl): ?Grant {
        $lock = (new LockFactory($store))->createLock($request->key, $ttl, autoRelease: false);
        $extend = function () use ($lock): bool {
            try {
                $lock->refresh();
                return true;
            } catch (LockConflictedException | LockExpiredException) {
                return false;
            }
        };
        return $request->poll(fn () => $lock->acquire() ? new Grant($lock->release(...), $lock->isAcquired(...), $extend) : null);
    };
});
