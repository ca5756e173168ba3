import java.util.List;
import java.util.UUID;

/** Your lock goes here, in place of this one. Let errors and timeouts throw. */
final class MyLock implements Protocol.Lock {
    private static final String TAKE = "if redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return redis.call('incr', KEYS[2]) end return 0";
    private static final String IF_OURS = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end return ";

    private final Resp redis;
    private final long ttl;

    /** Connect, through config.endpoints() alone. */
    MyLock(Protocol.Config config) throws Exception {
        redis = new Resp(config.endpoints().get(0));
        ttl = config.ttlMillis();
    }

    @Override
    public List<String> caps() {
        return List.of("token", "extend", "try"); // drop what your lock lacks
    }

    /** Return null if the lock is still taken after request.waitMillis(). */
    @Override
    public Protocol.Grant acquire(Protocol.Request request) throws Exception {
        var keys = List.of("lock:" + request.key(), "token:" + request.key());
        var secret = UUID.randomUUID();
        long began = System.nanoTime(), token;
        while ((token = redis.eval(TAKE, keys, secret, ttl)) == 0) {
            if ((System.nanoTime() - began) / 1_000_000 >= request.waitMillis()) return null;
            Thread.sleep(10);
        }
        // Each call returns false once the lock is lost. To check, ask just what your application would ask.
        return new Protocol.Grant(
                /* check */ () -> redis.eval(IF_OURS + "1", keys, secret) == 1,
                /* extend */ () -> redis.eval(IF_OURS + "redis.call('pexpire', KEYS[1], ARGV[2])", keys, secret, ttl) == 1,
                /* release */ () -> redis.eval(IF_OURS + "redis.call('del', KEYS[1])", keys, secret) == 1,
                token);
    }

    public static void main(String[] args) throws Exception {
        Protocol.serve(MyLock::new);
    }
}
